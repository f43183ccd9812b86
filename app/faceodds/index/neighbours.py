"""Each face's nearest faces of other people: the candidates for one person under two labels."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from faceodds.index.rows import FaceRows, Faces, Rows
from faceodds.index.shortlist import likeliest_faces
from faceodds_model.model import Model

if TYPE_CHECKING:
    from faceodds.index.fast_scan import FastScan

ESTIMATES_PER_NEIGHBOUR = 4


@dataclass(frozen=True)
class Pairs:
    """Row i of `others` is near row i of `faces`. A pair usually turns up from both its sides."""

    faces: Faces
    others: Faces
    progress: float


def with_same_exclusions(
    faces: Faces, apart: Mapping[int, Collection[int]], most: int
) -> Iterator[tuple[Faces, Collection[int]]]:
    """The faces in parts of at `most` so many, each with the people whom its owners exclude."""
    places: dict[Collection[int], list[int]] = {}
    for place, owner in enumerate(faces.person_ids.tolist()):
        places.setdefault(frozenset(apart.get(owner, ())), []).append(place)
    for excluded, theirs in places.items():
        for start in range(0, len(theirs), most):
            yield faces[np.array(theirs[start : start + most], np.intp)], excluded


def nearest_others(
    model: Model,
    rows: FaceRows,
    scan: "FastScan | None",
    faces: Faces,
    count: int,
    excluded: Collection[int] = (),
) -> tuple[NDArray[np.intp], Faces]:
    """Up to `count` for each of `faces`, nearest first, with the place of the one that it is near.

    None belongs to the `excluded` people. With no fast scan, every face is a candidate.
    """
    barred = rows.whole_people(rows.first_faces(np.array(sorted(excluded), np.int64)))
    vectors = model.search_vectors(faces.templates)
    candidates: Rows
    if scan is None:
        everyone = rows.in_order(rows.all_rows())
        cosines = vectors @ model.search_vectors(rows.templates(everyone)).T
        candidates = np.broadcast_to(everyone, cosines.shape)
    else:
        estimated = ESTIMATES_PER_NEIGHBOUR * count + len(barred)
        candidates = likeliest_faces(scan, rows, vectors, estimated, faces.person_ids)
        theirs = model.search_vectors(rows.templates(candidates.ravel()))
        cosines = np.vecdot(theirs.reshape(*candidates.shape, -1), vectors[:, None])
    eligible = rows.holds_face(candidates) & ~np.isin(candidates, barred)
    eligible &= rows.person_ids(candidates) != faces.person_ids[:, None]
    nearest = np.lexsort((rows.face_ids(candidates), -cosines, ~eligible))[:, :count]
    own, place = np.nonzero(np.take_along_axis(eligible, nearest, axis=1))
    return own, rows.read(candidates[own, nearest[own, place]])
