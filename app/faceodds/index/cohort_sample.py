"""Which people stand for a gallery in calibration: those whose ids have the smallest hashes."""

import numpy as np
from numpy.typing import NDArray

from faceodds.index.rows import FaceRows, Ids

RESERVE_FACTOR = 4
NO_CEILING = np.uint64(2**64 - 1)


class CohortSample:
    """The same people for the same content, whatever the order of enrollments and deletions.

    It tracks everyone whose hash is under a ceiling, several times as many as it needs, so it
    reads all the gallery's ids again only once most of the gallery has been deleted.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._tracked: Ids = np.empty(0, np.int64)  # by ascending hash
        self._ceiling = NO_CEILING

    @property
    def people(self) -> Ids:
        return np.sort(self._tracked[: self._size])

    def update(self, changed: Ids, rows: FaceRows) -> bool:
        """Follow a write to these sorted, distinct people; say whether it touched the sample."""
        changed = changed[person_hashes(changed) <= self._ceiling]
        if not len(changed):
            return False
        gone = np.isin(self._tracked, changed)
        present = rows.person_ids(rows.first_faces(changed))
        tracked = np.concatenate([self._tracked[~gone], present])
        if len(tracked) < self._size:
            tracked = rows.people()
            self._ceiling = NO_CEILING

        before = self._tracked[: self._size]
        hashes = person_hashes(tracked)
        order = np.argsort(hashes)[: RESERVE_FACTOR * self._size]
        if len(order) < len(tracked):
            self._ceiling = hashes[order[-1]]
        self._tracked = tracked[order]
        same_people = np.array_equal(before, self._tracked[: self._size])
        return not same_people or bool(gone[: self._size].any())


def person_hashes(ids: Ids) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: one to one, so no two people tie."""
    mixed = ids.astype(np.uint64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))
