"""Choosing, from the fast scan's estimates, the faces of a large gallery worth an exact score."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from faceodds.gallery.quantizer import Vectors
from faceodds.gallery.rows import FaceRows, Ids, Rows

if TYPE_CHECKING:
    from faceodds.gallery.fast_scan import FastScan

WIDENING = 4
PEOPLE_PER_CANDIDATE = 4
# Probabilities are shared among the shortlisted, so ordinary limits must not change who they are.
SAME_SHORTLIST_UP_TO = 100


def likeliest_faces(
    scan: "FastScan", rows: FaceRows, vectors: Vectors, count: int, excluded: Ids | None = None
) -> Rows:
    """Each vector's `count` best faces by estimate, leaving out its `excluded` person's.

    Equal estimates go by face id, so the answer does not depend on which rows the faces occupy.
    If there are too few such faces, other rows fill the last places.
    """
    count = min(count, len(rows))
    chosen = np.empty((len(vectors), count), np.int32)
    pending = np.arange(len(vectors))
    asked = count + count // 8 + 6
    while len(pending):
        estimates, found = scan.best(vectors[pending], asked)
        eligible = rows.holds_face(found)
        if excluded is not None:
            eligible &= rows.person_ids(found) != excluded[pending, None]
        if asked < len(scan):
            # The scan may have passed over faces that tie with its last.
            eligible &= estimates > estimates[:, -1:]
        done = (eligible.sum(axis=1) >= count) | (asked >= len(scan))
        order = np.lexsort((rows.face_ids(found), -estimates, ~eligible))[:, :count]
        chosen[pending[done]] = np.take_along_axis(found, order, axis=1)[done]
        pending = pending[~done]
        asked *= WIDENING
    return chosen


def likeliest_people(scan: "FastScan", rows: FaceRows, vector: Vectors, limit: int) -> Rows:
    """One row each of the people who may be among a probe's best `limit`."""
    wanted = PEOPLE_PER_CANDIDATE * max(limit, SAME_SHORTLIST_UP_TO)
    count = wanted
    while True:
        faces = likeliest_faces(scan, rows, vector[None], count)[0]
        firsts = first_of_each(rows.person_ids(faces))
        # People with many faces each can crowd everyone else out.
        if len(firsts) >= wanted // 3 or count >= len(rows):
            return faces[firsts[:wanted]]
        count *= WIDENING


def first_of_each(people: Ids) -> NDArray[np.intp]:
    return np.sort(np.unique(people, return_index=True)[1])
