"""Fits each measure's scale on people that the measure was not trained on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faceodds_model.calibration import Calibration, Doubles, Margin, Scale
from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.measures.measure import Measure
from faceodds_model.training import curves
from faceodds_model.training.hardness import fit_hardness
from faceodds_model.training.rounds import MOST_PHOTOS, Round, round_of
from faceodds_model.training.samples import Samples
from faceodds_model.vectors import Flags, Floats

FEWEST_PEOPLE = 5

_MOST_DEGRADED_PHOTOS = 400
_MARGIN = Margin(mean=1.2, spread=1.0, mean_weight=2.0, spread_weight=400.0)
# The less a score says of who somebody is, the more it says of camera, light and origin. So between
# these deviates of its median true pair, a measure goes from a wider spread and tail to the usual.
_OWN_MEDIANS = (4.0, 6.0)
_SPREADS = (1.15, 1.0)
_LEAST_STRETCHES = (1.06, 1.0)
# A bare embedding hides its blur and its pose, so they have to be allowed for.
_LEAST_BARE_SPREAD = 1.13
# Enrollment may take this share of a person's own photos for somebody else's, and no pair that
# fewer than one stranger in 300 reaches.
_OWN_PHOTOS_DOUBTED = 0.01
_HIGHEST_DOUBTED_DEVIATE = 2.7


def fit_calibration(
    measures: Mapping[str, Measure], layout: Layout, held_out: Samples, rng: np.random.Generator
) -> Calibration:
    """`held_out` holds templates. Degraded copies among them teach what poor faces share."""
    as_taken = held_out.take(held_out.conditions == 0)
    if (repeated := len(as_taken.repeated_people())) < FEWEST_PEOPLE:
        raise ModelError(
            f"Calibration needs at least {FEWEST_PEOPLE} people with two usable photos or more "
            f"each, and there are {repeated}."
        )
    rounds = [round_of(as_taken, MOST_PHOTOS, rng)]
    for condition in np.setdiff1d(held_out.conditions, 0):
        copies = held_out.take(held_out.conditions == condition)
        if len(np.unique(copies.people)) >= FEWEST_PEOPLE:
            rounds.append(round_of(copies, _MOST_DEGRADED_PHOTOS, rng))
    bare_rounds = [one.bare(layout) for one in rounds]
    cued = bool(layout.has_cues(as_taken.vectors).all())
    scales, bare_scales = {}, {}
    for name, measure in measures.items():
        scores = [measure.score(one.probes, one.references) for one in rounds]
        top = float(measure.score_pairs(rounds[0].references, rounds[0].references).min())
        scales[name] = _fit_scale(rounds, scores, top, layout, bare=not cued)
        if _uses_cues(measure, rounds[0], bare_rounds[0]):
            scores = [measure.score(one.probes, one.references) for one in bare_rounds]
        bare_scales[name] = _fit_scale(rounds, scores, top, layout, bare=True)
    return Calibration(scales, bare_scales)


def _uses_cues(measure: Measure, cued: Round, bare: Round) -> bool:
    with_cues, without = (measure.score(one.probes[:4], one.references) for one in (cued, bare))
    return not np.array_equal(with_cues, without)


def _fit_scale(
    rounds: list[Round], scores: list[Floats], top: float, layout: Layout, *, bare: bool
) -> Scale:
    """`top` is the least that a face scores against itself."""
    taken = rounds[0].bare(layout) if bare else rounds[0]
    deviate = curves.deviate_curve(scores[0][taken.different])
    deviates = [deviate(found) for found in scores]
    hardness = fit_hardness(
        layout,
        [one.probes for one in rounds],
        [_excess(found, one.different) for found, one in zip(deviates, rounds, strict=True)],
        bare=bare,
    )
    own = deviates[0][taken.own]
    spread, least_stretch = (
        float(np.interp(np.median(own), _OWN_MEDIANS, ends))
        for ends in (_SPREADS, _LEAST_STRETCHES)
    )
    margin = replace(_MARGIN, spread=max(spread, _LEAST_BARE_SPREAD) if bare else spread)
    standings = taken.standings(deviates[0], hardness, margin)
    stretch = curves.tail_stretch(standings[taken.different], taken.people)
    stretch += curves.unseen_tail(int(taken.different.sum()))
    return Scale(
        curves.reaching_certainty(deviate, top),
        hardness,
        margin,
        curves.log_rate_curve(max(stretch, least_stretch)),
        curves.log_ratio_curve(standings[taken.own], stretch),
        measured_rate=curves.measured_rate(taken.different),
        lowest_own_deviate=float(
            min(np.quantile(own, _OWN_PHOTOS_DOUBTED), _HIGHEST_DOUBTED_DEVIATE)
        ),
    )


def _excess(deviates: Doubles, different: Flags) -> Doubles:
    """How far each probe's strangers reach beyond standard ones, where matches begin."""
    mean = deviates.mean(axis=1, where=different)
    return np.asarray(mean + curves.MATCH_DEVIATE * (deviates.std(axis=1, where=different) - 1))
