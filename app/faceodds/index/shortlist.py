"""Choosing the people of a large gallery who are worth an exact score.

The fast scan's estimates pick some hundreds or thousands of faces, and those faces' templates
pick the people.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from faceodds.index.quantizer import MAX_PAIRED_WIDTH, Vectors, rotation_for
from faceodds.index.rows import FaceRows, Ids, Rows, Templates
from faceodds_model.decision import Cohort
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.vectors import TINY, cosines, unit

if TYPE_CHECKING:
    from faceodds.index.fast_scan import FastScan

# Probabilities are shared among the shortlisted, so ordinary limits must not change who they are.
SAME_SHORTLIST_UP_TO = 100
PEOPLE_PER_CANDIDATE = 1.25
# Faces taken from the scan, at a million. The estimates' noise calls for twice as many in a
# gallery ten times as large.
DEFAULT_DEPTH = 900
OTHER_DEPTH = 8000
DEPTH_EXPONENT = 0.3
# A wide search vector's codes are coarser, here and in pgvector.
WIDE_DEPTH = 2000
WIDENING = 4
# A wiped row's estimate is zero, but for the rounding of the scan's tables.
ABOVE_WIPED_ROWS = 0.02
# About the z-score of a probe's closest strangers in a large gallery.
RIVALS_Z = 4.75
# As a share of the mean variance of a coordinate.
CODING_NOISE = 0.1


def people_wanted(limit: int) -> int:
    return int(PEOPLE_PER_CANDIDATE * max(limit, SAME_SHORTLIST_UP_TO))


def aim_for(
    model: Model, probe: Templates, measure: str, faces: int, wanted: int
) -> tuple[Vectors, int]:
    """Along which directions to scan a gallery of so many faces, and how many faces to take."""
    if measure == DEFAULT_MEASURE:  # it ranks faces much as the search vectors do
        directions = model.search_vectors(probe[None])
        depth = WIDE_DEPTH if directions.shape[1] > MAX_PAIRED_WIDTH else DEFAULT_DEPTH
    else:
        directions, depth = _rising_directions(model, measure, probe), OTHER_DEPTH
    return directions, max(int(depth * (faces / 1e6) ** DEPTH_EXPONENT), 3 * wanted)


def likeliest_people(
    cohort: Cohort, rows: FaceRows, scan: "FastScan", probe: Templates, limit: int, measure: str
) -> Rows:
    """One row each of the people who may be among a probe's best `limit`."""
    model, wanted = cohort.model, people_wanted(limit)
    directions, count = aim_for(model, probe, measure, len(rows), wanted)
    if measure != DEFAULT_MEASURE:
        directions = _damped(directions, cohort)

    faces, starts = _by_person(rows, _clear_leaders(scan, directions, min(count, len(rows))))
    # Ties, or people with many faces each, can crowd everyone else out.
    while len(starts) < wanted and len(faces) < len(rows):
        count *= WIDENING
        faces, starts = _by_person(rows, np.unique(likeliest_faces(scan, rows, directions, count)))
    if len(starts) <= wanted:
        return faces[starts]

    templates = rows.templates(faces)
    if measure == DEFAULT_MEASURE:
        closeness = cosines(templates[:, : model.layout.discriminants], directions)
    else:
        closeness = model.measures[measure].score(probe[None], templates)[0]
    best = np.maximum.reduceat(closeness, starts)
    return faces[starts[np.flatnonzero(best >= np.sort(best)[-wanted])]]


def likeliest_faces(
    scan: "FastScan", rows: FaceRows, vectors: Vectors, count: int, excluded: Ids | None = None
) -> Rows:
    """Each vector's `count` best faces by estimate, unordered, but for its `excluded` person's.

    Equal estimates go by face id, so the answer does not depend on which rows the faces occupy.
    If there are too few such faces, other rows make up the number.
    """
    count = min(count, len(rows))
    chosen = np.empty((len(vectors), count), np.int32)
    pending = np.arange(len(vectors))
    asked = count + count // 16 + 6
    while len(pending):
        estimates, found = scan.best(vectors[pending], asked)
        eligible = rows.holds_face(found)
        if excluded is not None:
            eligible &= rows.person_ids(found) != excluded[pending, None]
        ranked = np.where(eligible, estimates, -np.inf)
        cut = np.partition(ranked, -count)[:, -count, None]
        # The scan may have passed over faces that tie with its last.
        done = (cut[:, 0] > estimates[:, -1]) | (asked >= len(scan))
        first, last = np.iinfo(np.int64).min, np.iinfo(np.int64).max
        turn = np.where(ranked == cut, rows.face_ids(found), np.where(ranked > cut, first, last))
        places = np.argpartition(turn, count - 1)[:, :count]
        chosen[pending[done]] = np.take_along_axis(found, places, axis=1)[done]
        pending = pending[~done]
        asked *= WIDENING
    return chosen


def _clear_leaders(scan: "FastScan", vectors: Vectors, count: int) -> Rows:
    """Up to `count` best faces for each vector, quickly: those that tie for last are left out."""
    estimates, found = scan.best(vectors, count)
    leaders: Rows = found[estimates > np.maximum(estimates[:, -1:], ABOVE_WIPED_ROWS)]
    return leaders


def _by_person(rows: FaceRows, faces: Rows) -> tuple[Rows, NDArray[np.intp]]:
    """The faces with each person's together, and where each person's begin."""
    people = rows.person_ids(faces)
    order = people.argsort()
    people = people[order]
    begins = np.ones(len(faces), bool)
    begins[1:] = people[1:] != people[:-1]
    return faces[order], begins.nonzero()[0]


def _damped(directions: Vectors, cohort: Cohort) -> Vectors:
    """Along a coordinate in which faces hardly vary, a steep slope only magnifies coding noise."""
    variances = np.square(cohort.templates[:, : directions.shape[1]]).mean(axis=0) + TINY
    damped = directions * variances / (variances + CODING_NOISE * variances.mean())
    return np.asarray(unit(damped), np.float32)


def _rising_directions(model: Model, measure: str, probe: Templates) -> Vectors:
    """Where in the search space a measure's scores rise, for measures that weigh it otherwise.

    The slope is taken between made-up faces that are as like the probe as its closest rivals.
    """
    width = model.layout.discriminants
    own, axes = probe[:width], rotation_for(width).T
    steps = axes * np.linalg.norm(own)
    made_up = np.tile(probe, (2 * len(axes) + 2, 1))
    rival = model.calibration["cosine"].z_score.inverse(RIVALS_Z) * own
    made_up[:, :width] = np.vstack([rival + steps, rival - steps, own, -own])
    *scores, itself, opposite = model.measures[measure].score(probe[None], made_up)[0]
    forwards, backwards = np.reshape(scores, (2, -1))
    slope = unit((forwards - backwards) @ axes)
    ignores_sign = np.isclose(itself, opposite)
    return np.array([slope, -slope] if ignores_sign else [slope], np.float32)
