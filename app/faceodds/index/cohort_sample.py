"""Which faces stand for a gallery's strangers: one each of the people with the lowest keys."""

import numpy as np
from numpy.typing import NDArray

from faceodds.index.rows import FaceRows, Ids, Rows, Templates

RESERVE_FACTOR = 4
NO_CEILING = np.iinfo(np.int64).max
_HASHED_COLUMNS = 4


class CohortSample:
    """The same faces for the same content, whatever the ids and the order of enrollments.

    It tracks everyone with a key under a ceiling, several times as many as it needs, so it
    reads all the gallery's keys again only once most of the gallery has been deleted.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._tracked: Rows = np.empty(0, np.int32)  # each person's lowest face, by ascending key
        self._people: Ids = np.empty(0, np.int64)
        self._ceiling = NO_CEILING

    @property
    def rows(self) -> Rows:
        return self._tracked[: self._size]

    def update(self, removed: Ids, added: Rows, rows: FaceRows) -> bool:
        """Follow a write that removed these people and then added these rows.

        Says whether it touched the sample.
        """
        added = added[_keys_of(rows, added) <= self._ceiling]
        gone = np.isin(self._people, removed)
        if not (len(added) or gone.any()):
            return False
        before = self.rows
        self._track(np.concatenate([self._tracked[~gone], added]), rows)
        if len(self._tracked) < self._size and self._ceiling < NO_CEILING:
            self._ceiling = NO_CEILING
            self._track(rows.all_rows(), rows)
        return bool(gone[: self._size].any()) or not np.array_equal(before, self.rows)

    def _track(self, faces: Rows, rows: FaceRows) -> None:
        keys = _keys_of(rows, faces)
        order = np.lexsort((rows.face_ids(faces), keys))
        order = order[first_of_each(rows.person_ids(faces[order]))]
        kept = order[: RESERVE_FACTOR * self._size]
        if len(kept) < len(order):
            self._ceiling = int(keys[kept[-1]])
        self._tracked, self._people = faces[kept], rows.person_ids(faces[kept])


def first_of_each(people: Ids) -> NDArray[np.intp]:
    """Where each person first stands, in ascending order."""
    return np.sort(np.unique(people, return_index=True)[1])


def cohort_keys(templates: Templates | NDArray[np.float16]) -> Ids:
    """A hash of each template's leading numbers, by SplitMix64's finaliser."""
    leading = np.zeros((len(templates), _HASHED_COLUMNS), "<f2")
    leading[:, : templates.shape[1]] = templates[:, :_HASHED_COLUMNS]
    mixed = leading.view("<u8")[:, 0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31))).view(np.int64)


def _keys_of(rows: FaceRows, faces: Rows) -> Ids:
    return cohort_keys(rows.leading_columns(faces, _HASHED_COLUMNS))
