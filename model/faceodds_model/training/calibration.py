"""Fits each measure's scale on people that the measure was not trained on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from faceodds_model.calibration import Calibration, Doubles, Margin, Scale
from faceodds_model.decision import COHORT_SIZE
from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.measures.measure import Measure
from faceodds_model.standing import discounted, standings_of
from faceodds_model.training import curves
from faceodds_model.training.hardness import fit_hardness
from faceodds_model.training.samples import Samples
from faceodds_model.vectors import Flags, Floats, Integers

FEWEST_PEOPLE = 5

_MOST_PHOTOS = 2400
_MOST_DEGRADED_PHOTOS = 400
_MARGIN = Margin(mean=1.3, mean_weight=2.0, spread_weight=40.0)
# A bare embedding hides its pose, so a profile has to be allowed for.
_BARE_MARGIN = 0.5
# Enrollment may take this share of a person's own photos for somebody else's, and no pair that
# one stranger in a hundred reaches.
_OWN_PHOTOS_DOUBTED = 0.01
_HIGHEST_DOUBTED_DEVIATE = 2.3


@dataclass(frozen=True, eq=False)
class _Round:
    """Photos of one condition, each as a probe against each as a reference."""

    probes: Floats
    references: Floats
    different: Flags
    own: Flags

    def bare(self, layout: Layout) -> "_Round":
        return replace(
            self, probes=layout.bare(self.probes), references=layout.bare(self.references)
        )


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
    rounds = [_round(as_taken, _MOST_PHOTOS, rng)]
    for condition in np.setdiff1d(held_out.conditions, 0):
        copies = held_out.take(held_out.conditions == condition)
        if len(np.unique(copies.people)) >= FEWEST_PEOPLE:
            rounds.append(_round(copies, _MOST_DEGRADED_PHOTOS, rng))
    people = len(np.unique(as_taken.people))
    bare_rounds = [one.bare(layout) for one in rounds]
    scales, bare_scales = {}, {}
    for name, measure in measures.items():
        scores = [measure.score(one.probes, one.references) for one in rounds]
        scales[name] = _fit_scale(rounds, scores, layout, people)
        if _uses_cues(measure, rounds[0], bare_rounds[0]):
            scores = [measure.score(one.probes, one.references) for one in bare_rounds]
        bare_scales[name] = _fit_scale(bare_rounds, scores, layout, people)
    return Calibration(scales, bare_scales)


def _round(samples: Samples, most: int, rng: np.random.Generator) -> _Round:
    """References are mirrored, as enrolled faces are. A probe is either kind, by chance."""
    shuffled = samples.take(rng.permutation(len(samples)))
    probes = shuffled.take(np.unique(shuffled.photos, return_index=True)[1])
    preferred = shuffled.take(np.argsort(~shuffled.mirrored, kind="stable"))
    references = preferred.take(np.unique(preferred.photos, return_index=True)[1])
    rows = _spread_over_people(probes.people, rng)[:most]
    same = probes.people[rows, None] == probes.people[rows]
    own = same & ~np.eye(len(rows), dtype=bool)
    return _Round(probes.vectors[rows], references.vectors[rows], ~same, own)


def _spread_over_people(people: Integers, rng: np.random.Generator) -> Integers:
    """Everybody's first two rows, then their next two, so that a cut loses few people."""
    rows = rng.permutation(len(people))
    names, owners = np.unique(people[rows], return_inverse=True)
    owners = rng.permutation(len(names))[owners]
    order = np.argsort(owners, kind="stable")
    turns = (np.arange(len(rows)) - np.searchsorted(owners[order], owners[order])) // 2
    return rows[order][np.argsort(turns, kind="stable")]


def _uses_cues(measure: Measure, cued: _Round, bare: _Round) -> bool:
    return not np.array_equal(*(measure.score(r.probes[:4], r.references) for r in (cued, bare)))


def _fit_scale(rounds: list[_Round], scores: list[Floats], layout: Layout, people: int) -> Scale:
    taken = rounds[0]
    deviate = curves.deviate_curve(scores[0][taken.different])
    deviates = [deviate(found) for found in scores]
    hardness = fit_hardness(
        layout,
        [one.probes for one in rounds],
        [_excess(found, one.different) for found, one in zip(deviates, rounds, strict=True)],
    )
    is_bare = not layout.has_cues(taken.probes).all()
    margin = replace(_MARGIN, mean=_MARGIN.mean + is_bare * _BARE_MARGIN)
    doubted = np.quantile(deviates[0][taken.own], _OWN_PHOTOS_DOUBTED)
    pairs = discounted(deviates[0], hardness, taken.probes, taken.references)
    standings = standings_of(pairs, _cohorts(pairs, taken.different), margin)
    stretch = curves.tail_stretch(standings[taken.different], people)
    return Scale(
        deviate,
        hardness,
        margin,
        curves.log_rate_curve(stretch),
        curves.log_ratio_curve(standings[taken.own], stretch),
        measured_rate=curves.measured_rate(int(taken.different.sum()) // 2),
        lowest_own_deviate=float(min(doubted, _HIGHEST_DOUBTED_DEVIATE)),
    )


def _excess(deviates: Doubles, different: Flags) -> Doubles:
    """How far each probe's strangers reach beyond standard ones, where matches begin."""
    mean = deviates.mean(axis=1, where=different)
    return np.asarray(mean + curves.MATCH_DEVIATE * (deviates.std(axis=1, where=different) - 1))


def _cohorts(deviates: Doubles, different: Flags) -> Doubles:
    """Each probe's first strangers, as many as every probe has."""
    size = min(COHORT_SIZE, int(different.sum(axis=1).min()))
    chosen = different & (different.cumsum(axis=1) <= size)
    return deviates[chosen].reshape(len(deviates), size)
