"""Scores to rates, probabilities and a match. The service and evaluation both decide here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model import standing
from faceodds_model.calibration import Doubles, Scale
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.vectors import Flags, Floats, Integers

COHORT_SIZE = 256
RATE_PER_PERSON = 1e-4
RATE_PER_SEARCH = 1e-3
_CLOSE_CALL = 30.0
_PAIRS_AT_ONCE = 2048
# Well past a match, so that a crowd of mere look-alikes is not thinned.
_DUPLICATE_STANDING = 4.5
# One poor face lowers a true pair's deviate by about this many times its hardness.
_DOUBT = 2.0


@dataclass(frozen=True, eq=False)
class Cohort:
    """One face each of a sample of a gallery's people: how its strangers look to a probe."""

    model: Model
    templates: Floats
    people: Integers

    @cached_property
    def distinct(self) -> Floats:
        """The templates, with somebody who is under many labels counted only once."""
        return self.templates[distinct_faces(self.model, self.templates)]


@dataclass(frozen=True, eq=False)
class Ranking:
    """One entry a person, best first. `rows` points at each person's closest face."""

    people: Integers
    rows: Integers
    scores: Doubles
    probabilities: Doubles
    false_match_rates: Doubles
    extrapolated: Flags
    max_false_match_rate: float

    @property
    def matched(self) -> bool:
        rates = self.false_match_rates
        return len(rates) > 0 and bool(rates[0] <= self.max_false_match_rate)


def default_false_match_rate(people: int) -> float:
    return min(RATE_PER_PERSON * max(people, 1), RATE_PER_SEARCH)


def is_close_call(rates: Doubles | float, people: int) -> Flags:
    """Whether a search's best rate is so near the default limit that a better probe could tip it.

    The caller's own limit plays no part, so that no score depends on it.
    """
    ratios = np.asarray(rates) / default_false_match_rate(people)
    return np.asarray((ratios > 1 / _CLOSE_CALL) & (ratios < _CLOSE_CALL))


def rank_people(
    model: Model,
    measure: str,
    probe: Floats,
    templates: Floats,
    people: Integers,
    *,
    gallery_people: int,
    cohort: Cohort | None,
    limit: int,
    max_false_match_rate: float | None,
) -> Ranking:
    """Rank the people who own `templates` as candidates for the probe.

    A person's score and rate come from the probe, their own faces and the cohort, though nobody
    is rated better than one who scored higher. Probability is shared among all who are ranked.
    """
    if max_false_match_rate is None:
        max_false_match_rate = default_false_match_rate(gallery_people)
    if len(people) == 0:
        none = np.empty(0)
        return Ranking(people, people, none, none, none, none > 0, max_false_match_rate)

    # The cohort rides along with the candidates: a measure's cost is mostly per call.
    faces, probes = len(people), probe[None]
    references = templates if cohort is None else np.concatenate([templates, cohort.distinct])
    scale = scale_for(model, measure, probes, references)
    face_scores = model.measures[measure].score(probes, references)
    deviates = standing.pair_deviates(scale, face_scores, probes, references)

    by_person, starts = _group(people, face_scores[0, :faces])
    scores = standing.person_scores(scale, face_scores[:, by_person], starts)[0]
    fused = standing.fuse_faces(deviates[:, by_person], starts)
    standings = standing.standings_of(fused, deviates[:, faces:], scale.margin)[0]

    best = np.argsort(-scores, kind="stable")[:limit]
    rows = by_person[starts[best]]
    rates = standing.comparison_rates(scale, np.minimum.accumulate(standings[best]))
    probabilities = standing.probabilities_of(scale, standings, gallery_people)
    return Ranking(
        people=people[rows],
        rows=rows,
        scores=scores[best],
        probabilities=np.minimum.accumulate(probabilities[best]),
        false_match_rates=standing.search_rates(rates, gallery_people),
        extrapolated=rates < scale.measured_rate,
        max_false_match_rate=max_false_match_rate,
    )


def pair_rates(
    model: Model, measure: str, first: Floats, second: Floats, cohort: Cohort | None
) -> Doubles:
    """Each pair's false-match rate as one comparison: the higher of verifying it either way."""
    scorer = model.measures[measure]
    strangers = first[:0] if cohort is None else cohort.distinct
    rates = np.empty(len(first))
    scale = scale_for(model, measure, first, second, strangers)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        rows = slice(start, start + _PAIRS_AT_ONCE)
        a, b = first[rows], second[rows]
        shared = np.sqrt(scale.hardness(a) * scale.hardness(b))
        deviates = standing.less_shared(scale.deviate(scorer.score_pairs(a, b)), shared)[:, None]
        met = (
            standing.pair_deviates(scale, scorer.score(f, strangers), f, strangers) for f in (a, b)
        )
        standings = np.minimum(*(standing.standings_of(deviates, m, scale.margin) for m in met))
        rates[rows] = standing.comparison_rates(scale, standings[:, 0])
    return rates


def is_someone_else(model: Model, probe: Floats, templates: Floats) -> bool:
    """Whether the probe is less like these faces, all of one person, than their own would be."""
    if len(templates) == 0:
        return False
    probes = probe[None]
    scale = scale_for(model, DEFAULT_MEASURE, probes, templates)
    deviates = scale.deviate(model.measures[DEFAULT_MEASURE].score(probes, templates)[0])
    doubt = _DOUBT * np.maximum(scale.hardness(probes), scale.hardness(templates))
    likeness = standing.fuse_faces((deviates + doubt)[None], np.zeros(1, int))
    return bool(likeness.item() < scale.lowest_own_deviate)


def distinct_faces(model: Model, templates: Floats) -> Flags:
    """False for a face that is plainly the same person as an earlier one."""
    scale, vectors = model.calibration.bare_scales["cosine"], model.search_vectors(templates)
    plainly = scale.deviate.inverse(scale.margin.mean + _DUPLICATE_STANDING * scale.margin.spread)
    return np.asarray(~np.tril(vectors @ vectors.T > plainly, -1).any(axis=1))


def scale_for(model: Model, measure: str, *faces: Floats) -> Scale:
    """One scale for a whole search, so that rates follow scores in a gallery of mixed faces."""
    cued = all(model.layout.has_cues(templates).all() for templates in faces)
    return (model.calibration.scales if cued else model.calibration.bare_scales)[measure]


def _group(people: Integers, scores: Floats) -> tuple[Integers, Integers]:
    """The rows in order of person, each person's best first, and where each person begins."""
    if (people[1:] > people[:-1]).all():
        rows = np.arange(len(people))
        return rows, rows
    rows = np.lexsort((-scores, people))
    ordered = people[rows]
    return rows, np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
