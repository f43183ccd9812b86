"""Fits each measure's calibration on people that the measure was not trained on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from faceodds_model.calibration import Curve, DecisionRule, ImpostorPrior, ScoreCalibration
from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.measures.measure import Measure
from faceodds_model.training import curves
from faceodds_model.training.rounds import MOST_PHOTOS, Round, round_of
from faceodds_model.training.samples import Population, Samples
from faceodds_model.training.traits import TraitRegression
from faceodds_model.traits import NO_TERMS, TraitTerms
from faceodds_model.vectors import Floats, lengths

FEWEST_PEOPLE = 5

_MOST_PHOTOS_OF_A_TRAIT = 400
_BLENDED_PAIRS = 2000
# What an unforeseen trait, such as one camera's light, is taken to add to strangers' z-scores.
_PRIOR_MEAN = 0.4
# The less a score says of who somebody is, the more it says of camera and light. A measure that
# could match no genuine pair gets this much more prior mean, and a tail this much wider.
_WEAK_ALLOWANCE = 0.42
# Enrollment may take this share of a person's own photos for somebody else's, and no pair that
# fewer than one stranger in 300 reaches.
_GENUINE_DOUBTED, _HIGHEST_DOUBTED_Z = 0.01, 2.7


def fit_calibration(
    measures: Mapping[str, Measure],
    layout: Layout,
    ordinary: Samples,
    populations: Iterable[Population],
    known_traits: Mapping[str, TraitTerms],
    rng: np.random.Generator,
) -> dict[str, ScoreCalibration]:
    """The samples hold templates: photos as taken, and populations that each share one trait."""
    if (repeated := len(ordinary.repeated_people())) < FEWEST_PEOPLE:
        raise ModelError(
            f"Calibration needs at least {FEWEST_PEOPLE} people with two usable photos or more "
            f"each, and there are {repeated}."
        )
    taken = round_of(ordinary, layout, MOST_PHOTOS, rng)
    by_trait = {
        population: round_of(population.samples, layout, _MOST_PHOTOS_OF_A_TRAIT, rng)
        for population in populations
        if len(np.unique(population.samples.people)) >= FEWEST_PEOPLE
    }
    rounds, regression = [taken, *by_trait.values()], TraitRegression(layout, taken, by_trait, rng)
    first, blends = _blends(taken, layout, rng)

    def fit(measure: Measure) -> ScoreCalibration:
        scores = [measure.score(one.probes, one.references) for one in rounds]
        blended = np.array([measure.score_pairs(first, blend) for blend in blends])
        z_score = curves.z_score_curve(
            scores[0][taken.impostor],
            taken.reach,
            blended,
            float(measure.score_pairs(taken.references, taken.references).min()),
        )
        z = [z_score(found) for found in scores]
        traits = regression.fit(z, known_traits.get(measure.name, NO_TERMS))
        genuine = z[0][taken.genuine]
        weakness = (
            _WEAK_ALLOWANCE * (1 - curves.separable_share(genuine, z[0][taken.impostor])) ** 2
        )
        # Where a measure drops the cosine's sign, what strangers share shows as spread. The first
        # blend shares about twice what the prior assumes.
        apart, sharing = z_score(blended[:2]).std(axis=1)
        prior = ImpostorPrior(_PRIOR_MEAN + weakness, max(float(sharing / apart) ** 0.5, 1.0))
        lowest = min(float(np.quantile(genuine, _GENUINE_DOUBTED)), _HIGHEST_DOUBTED_Z)
        unfitted = Curve(np.arange(2.0), np.zeros(2))
        draft = ScoreCalibration(
            *(measure.name, DecisionRule(), z_score, traits, prior, unfitted, unfitted),
            measured_rate=taken.measured_rate,
            lowest_genuine=lowest,
        )
        normalised = taken.normalised(draft, taken.z_scores(draft, scores[0]))
        allowance = weakness + 0.5 / taken.people**0.5  # and for the error of the sample
        log_rate = curves.log_rate_curve(normalised[taken.impostor], taken.reach, allowance)
        log_ratio = curves.log_ratio_curve(normalised[taken.genuine], log_rate)
        return replace(draft, log_rate=log_rate, log_ratio=log_ratio)

    return {name: fit(measure) for name, measure in measures.items()}


def _blends(taken: Round, layout: Layout, rng: np.random.Generator) -> tuple[Floats, list[Floats]]:
    """Some faces, and an impostor for each that is turned further and further toward it."""
    places = rng.choice(np.flatnonzero(taken.impostor), _BLENDED_PAIRS)
    rows, columns = np.unravel_index(places, taken.impostor.shape)
    first, second = taken.probes[rows], taken.references[columns]
    own, other = first[:, : layout.coordinates], second[:, : layout.coordinates]
    own = own * (lengths(other) / lengths(own))[:, None]
    rest = second[:, layout.coordinates :]
    mixes = (share * own + np.sqrt(1 - share**2) * other for share in curves.BLENDS)
    return first, [np.hstack([mix, rest]) for mix in mixes]
