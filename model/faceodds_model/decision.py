"""Scores to rates, probabilities and a match. The service and evaluation both decide here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceodds_model.calibration import Floats, Scale
from faceodds_model.model import Model
from faceodds_model.standing import fuse_faces, stranger_level

Templates = NDArray[np.float32]
Ids = NDArray[np.int64]

COHORT_SIZE = 256
RATE_PER_PERSON = 1e-4
RATE_PER_SEARCH = 1e-3
# No rate is reported as zero, so no caller's limit is met by rounding.
_LOWEST_LOG_RATE = -600.0
_PAIRS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Cohort:
    """One face each of a sample of a gallery's people: how its strangers look to a probe."""

    model: Model
    templates: Templates
    people: Ids


@dataclass(frozen=True, eq=False)
class Ranking:
    """One entry a person, best first. `rows` points at each person's closest face."""

    people: Ids
    rows: NDArray[np.intp]
    scores: Floats
    probabilities: Floats
    false_match_rates: Floats
    extrapolated: NDArray[np.bool_]
    max_false_match_rate: float

    @property
    def matched(self) -> bool:
        rates = self.false_match_rates
        return len(rates) > 0 and bool(rates[0] <= self.max_false_match_rate)


def default_false_match_rate(people: int) -> float:
    return min(RATE_PER_PERSON * max(people, 1), RATE_PER_SEARCH)


def rank_people(
    model: Model,
    measure: str,
    probe: Templates,
    templates: Templates,
    people: Ids,
    *,
    gallery_people: int,
    cohort: Cohort | None,
    limit: int,
    max_false_match_rate: float | None,
) -> Ranking:
    """Rank the people who own `templates` as candidates for the probe.

    A person's score and rate depend on the probe, that person's faces and the cohort alone. Their
    probability also depends on their rivals, since only one of them can be the probe.
    """
    if max_false_match_rate is None:
        max_false_match_rate = default_false_match_rate(gallery_people)
    if len(people) == 0:
        none = np.empty(0)
        rows = np.empty(0, np.intp)
        return Ranking(people, rows, none, none, none, np.empty(0, bool), max_false_match_rate)

    probes = probe[None]
    scale = scale_for(model, measure, probes, templates if cohort is None else cohort.templates)
    face_scores = model.measures[measure].score(probes, templates).astype(np.float64)
    by_person = np.lexsort((-face_scores[0], people))
    starts = np.flatnonzero(np.diff(people[by_person], prepend=people[by_person[0]] - 1))
    scores = person_scores(scale, face_scores[:, by_person], starts)
    standings = standings_of(scale, scores, cohort_scores(model, measure, probes, cohort))[0]

    best = np.argsort(-scores[0], kind="stable")[:limit]
    rows = by_person[starts[best]]
    rates = comparison_rates(scale, standings[best])
    return Ranking(
        people=people[rows],
        rows=rows,
        scores=scores[0, best],
        probabilities=probabilities_of(scale, standings, gallery_people)[best],
        false_match_rates=search_rates(rates, gallery_people),
        extrapolated=rates < scale.measured_rate,
        max_false_match_rate=max_false_match_rate,
    )


def pair_rates(
    model: Model, measure: str, first: Templates, second: Templates, cohort: Cohort | None
) -> Floats:
    """Each pair's false-match rate as one comparison: the higher of verifying it either way."""
    rates = np.empty(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        rows = slice(start, start + _PAIRS_AT_ONCE)
        sides = first[rows], second[rows]
        scale = scale_for(model, measure, *sides)
        scores = model.measures[measure].score_pairs(*sides).astype(np.float64)[:, None]
        one_way, other_way = (
            standings_of(scale, scores, cohort_scores(model, measure, side, cohort))
            for side in sides
        )
        rates[rows] = comparison_rates(scale, np.minimum(one_way, other_way)[:, 0])
    return rates


def is_someone_else(model: Model, probe: Templates, templates: Templates) -> bool:
    """Whether the probe is less like every one of these faces than a person's own photos are."""
    if len(templates) == 0:
        return False
    scale = scale_for(model, "optimal", probe[None], templates)
    closest = model.measures["optimal"].score(probe[None], templates).max()
    return bool(scale.deviate(closest) < scale.lowest_own_deviate)


def scale_for(model: Model, measure: str, probes: Templates, references: Templates) -> Scale:
    """One scale for a whole search, so that rates follow scores in a gallery of mixed faces."""
    has_cues = model.layout.has_cues
    bare = not (has_cues(probes).all() and has_cues(references).all())
    return model.calibration.scale(measure, bare=bare)


def cohort_scores(model: Model, measure: str, probes: Templates, cohort: Cohort | None) -> Floats:
    if cohort is None or len(cohort.people) < 2:
        return np.empty((len(probes), 0))
    return model.measures[measure].score(probes, cohort.templates).astype(np.float64)


def person_scores(scale: Scale, face_scores: Floats, starts: NDArray[np.intp]) -> Floats:
    """(probes, people) from (probes, faces). Somebody with one face keeps that face's score."""
    if len(starts) == face_scores.shape[1]:
        return face_scores
    fused = scale.deviate.inverse(fuse_faces(scale.deviate(face_scores), starts))
    alone = np.diff(starts, append=face_scores.shape[1]) == 1
    return np.where(alone, face_scores[:, starts], fused)


def standings_of(scale: Scale, scores: Floats, against_cohort: Floats) -> Floats:
    """(probes, people) scores, each set against its probe's (probes, cohort) scores."""
    mean, spread = stranger_level(scale.deviate(against_cohort), scale.margin)
    return (scale.deviate(scores) - mean[:, None]) / spread[:, None]


def comparison_rates(scale: Scale, standings: Floats) -> Floats:
    """The chance that a stranger reaches each standing against one person."""
    return np.exp(np.clip(scale.log_rate(standings), _LOWEST_LOG_RATE, -1e-9))


def search_rates(rates: Floats, people: int) -> Floats:
    """The chance of the same against anyone among so many people."""
    return -np.expm1(max(people, 1) * np.log1p(-rates))


def probabilities_of(scale: Scale, standings: Floats, gallery_people: int) -> Floats:
    """Bayes' rule along the last axis: half the prior is "nobody", and the people share half."""
    log_odds = scale.log_ratio(standings) - np.log(max(gallery_people, 1))
    top = log_odds.max(axis=-1, keepdims=True, initial=0.0)
    odds = np.exp(log_odds - top)
    return np.asarray(odds / (np.exp(-top) + odds.sum(axis=-1, keepdims=True)))
