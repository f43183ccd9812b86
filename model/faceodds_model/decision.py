"""Scores to rates, probabilities and a match. The service and evaluation both decide here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model import normalisation
from faceodds_model.calibration import ScoreCalibration
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.normalisation import comparison_rates, fuse_faces, t_norm, z_scores
from faceodds_model.vectors import Doubles, Flags, Floats, Integers

COHORT_SIZE = 256
RATE_PER_PERSON = 1e-4
RATE_PER_SEARCH = 1e-3
_PAIRS_AT_ONCE = 2048
_FARTHEST_SCORE = 1e6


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
    """One entry a person, best first. `rows` points at each person's closest face.

    `held_back` marks those who would match if what they share with the probe counted as identity.
    """

    people: Integers
    rows: Integers
    scores: Doubles
    probabilities: Doubles
    false_match_rates: Doubles
    extrapolated: Flags
    held_back: Flags
    max_false_match_rate: float

    @property
    def matches(self) -> Flags:
        return is_match(self.false_match_rates, self.max_false_match_rate)


def default_false_match_rate(people: int) -> float:
    return min(RATE_PER_PERSON * max(people, 1), RATE_PER_SEARCH)


def is_match(rates: Doubles, max_rate: Doubles | float = RATE_PER_PERSON) -> Flags:
    """The match rule, for faces that are good enough to judge."""
    return np.asarray(rates <= max_rate)


def is_close_call(calibration: ScoreCalibration, rates: Doubles | float, people: int) -> Flags:
    """Whether a search's best rate is so near the default limit that a better probe could tip it.

    The caller's own limit plays no part, so that no score depends on it.
    """
    ratios = np.asarray(rates) / default_false_match_rate(people)
    factor = calibration.rule.close_call_factor
    return np.asarray((ratios > 1 / factor) & (ratios < factor))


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
        return Ranking(people, people, none, none, none, none > 0, none > 0, max_false_match_rate)

    # The cohort rides along with the candidates: a measure's cost is mostly per call.
    faces, calibration = len(people), model.calibration[measure]
    references = templates if cohort is None else np.concatenate([templates, cohort.distinct])
    face_scores = model.measures[measure].score(probe[None], references)
    z = z_scores(calibration, face_scores, probe, references)

    by_person, starts = _group(people, face_scores[0, :faces])
    scores = normalisation.person_scores(calibration, face_scores[:, by_person], starts)[0]
    best = np.argsort(-scores, kind="stable")[:limit]
    fused = fuse_faces(calibration, z[:, by_person], starts)
    with_traits = calibration.z_score(scores[None, best])
    both = t_norm(calibration, np.hstack([fused, with_traits]), z[:, faces:])[0]
    normalised, with_traits = both[: len(starts)], both[len(starts) :]

    rates = comparison_rates(calibration, np.array([normalised[best], with_traits]))
    rates = np.maximum.accumulate(rates, axis=1)
    search_rates = normalisation.search_rates(rates, gallery_people)
    matches, would_match = is_match(search_rates, max_false_match_rate)
    probabilities = normalisation.probabilities_of(calibration, normalised, gallery_people)
    rows = by_person[starts[best]]
    return Ranking(
        people=people[rows],
        rows=rows,
        scores=scores[best],
        probabilities=np.minimum.accumulate(probabilities[best]),
        false_match_rates=search_rates[0],
        extrapolated=rates[0] < calibration.measured_rate,
        held_back=would_match & ~matches,
        max_false_match_rate=max_false_match_rate,
    )


def pair_rates(
    model: Model, measure: str, first: Floats, second: Floats, cohort: Cohort | None
) -> Doubles:
    """Each pair's false-match rate as one comparison: the higher of verifying it either way."""
    scorer, calibration = model.measures[measure], model.calibration[measure]
    strangers = first[:0] if cohort is None else cohort.distinct
    rates = np.empty(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        rows = slice(start, start + _PAIRS_AT_ONCE)
        a, b = first[rows], second[rows]
        z = z_scores(calibration, scorer.score_pairs(a, b), a, b)[:, None]
        met = (
            z_scores(calibration, scorer.score(side, strangers), side[:, None], strangers)
            for side in (a, b)
        )
        normalised = np.minimum(*(t_norm(calibration, z, cohort_z) for cohort_z in met))
        rates[rows] = comparison_rates(calibration, normalised[:, 0])
    return rates


def needed_score(model: Model, measure: str, a: Floats, b: Floats, max_rate: float) -> float | None:
    """The least score at which two faces with these traits match, when there is no cohort."""
    calibration = model.calibration[measure]

    def matches(scores: Doubles) -> Flags:
        z = z_scores(calibration, scores[None], a, b[None])
        normalised = t_norm(calibration, z, z[:, :0])[0]
        return is_match(comparison_rates(calibration, normalised), max_rate)

    low, high = -_FARTHEST_SCORE, _FARTHEST_SCORE
    if not matches(np.array([high])).item():
        return None
    for _ in range(8):  # Each round gains two digits.
        scores = np.linspace(low, high, 101)
        first = max(int(matches(scores).argmax()), 1)
        low, high = scores.item(first - 1), scores.item(first)
    return high


def could_match(
    model: Model, measure: str, first: Floats, second: Floats, people: int, max_rate: float
) -> Flags:
    """False for each pair that cannot make a match among so many people, whatever the cohort.

    Fusion and T-norm only ever lower a z-score that is high enough to match.
    """
    calibration = model.calibration[measure]
    z = z_scores(calibration, model.measures[measure].score_pairs(first, second), first, second)
    rates = comparison_rates(calibration, np.maximum(z, 0) / calibration.prior.spread)
    return is_match(normalisation.search_rates(rates, people), max_rate)


def genuine_leeway(model: Model, first: Floats, second: Floats) -> Doubles:
    """Each of `first` against each of `second`: below zero, too unlike to be one person.

    A trait that only one of two photos has pulls them apart about as far as it would draw two
    strangers together, so a face that plainly has one gets the benefit of the doubt.
    """
    calibration = model.calibration[DEFAULT_MEASURE]
    z = calibration.z_score(model.measures[DEFAULT_MEASURE].score(first, second))

    def doubt(faces: Floats) -> Doubles:
        mean, spread = calibration.traits.moments(faces, faces)
        # Ordinary faces have a spread of 1, and a shift of up to 1 is within their own variety.
        return np.maximum(mean + spread - 2, 0)

    return z + np.maximum(doubt(first)[:, None], doubt(second)) - calibration.lowest_genuine


def is_someone_else(model: Model, probe: Floats, templates: Floats) -> bool:
    """Whether the probe is less like these faces, all of one person, than their own would be."""
    if len(templates) == 0:
        return False
    leeway = genuine_leeway(model, probe[None], templates)
    return bool(fuse_faces(model.calibration[DEFAULT_MEASURE], leeway, np.zeros(1, int)).item() < 0)


def distinct_faces(model: Model, templates: Floats) -> Flags:
    """False for a face that is plainly the same person as an earlier one."""
    calibration, vectors = model.calibration["cosine"], model.search_vectors(templates)
    plainly = normalisation.same_person_z(calibration)
    # Traits only ever lower a z-score, so few pairs need theirs looked at.
    cosines = vectors @ vectors.T
    later, earlier = np.nonzero(np.tril(cosines > calibration.z_score.inverse(plainly), -1))
    z = z_scores(calibration, cosines[later, earlier], templates[later], templates[earlier])
    return np.asarray(np.bincount(later[z > plainly], minlength=len(templates)) == 0)


def _group(people: Integers, scores: Floats) -> tuple[Integers, Integers]:
    """The rows in order of person, each person's best first, and where each person begins."""
    if (people[1:] > people[:-1]).all():
        rows = np.arange(len(people))
        return rows, rows
    rows = np.lexsort((-scores, people))
    ordered = people[rows]
    return rows, np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
