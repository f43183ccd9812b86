"""A gallery's faces as rows of one array, with no Python object for a face or a person."""

import mmap
import sys
from array import array
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from faceodds.index.directory import ABSENT, Directory

Ids = NDArray[np.int64]
Rows = NDArray[np.int32]
Templates = NDArray[np.float32]

HUGE_PAGES_FROM_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Faces:
    face_ids: Ids
    person_ids: Ids
    templates: Templates

    def __len__(self) -> int:
        return len(self.face_ids)

    def __getitem__(self, chosen: slice | NDArray[np.intp]) -> "Faces":
        return Faces(self.face_ids[chosen], self.person_ids[chosen], self.templates[chosen])


class FaceRows:
    """A face keeps its row until it is deleted; the row is then wiped and used again.

    Each person's rows are linked in a ring, so any face leads to the others, and the directory
    points at the person's first face. The caller keeps writes apart from everything else.
    """

    def __init__(self, template_width: int) -> None:
        self._layout = np.dtype(
            [
                ("face", np.int64),
                ("person", np.int64),
                ("next", np.int32),
                ("template", np.float16, (template_width,)),
            ]
        )
        self._memory = _private_memory(mmap.PAGESIZE)
        self._records = self._view()
        self._used = 0
        self._free = array("i")
        self._directory = Directory()

    def __len__(self) -> int:
        return self._used - len(self._free)

    @property
    def people_count(self) -> int:
        return len(self._directory)

    def people(self) -> Ids:
        return self._directory.people()

    def first_faces(self, people: Ids) -> Rows:
        """Rows of the first faces of those of these sorted, distinct people who are here."""
        rows = self._directory.find(people)
        return rows[np.flatnonzero(rows != ABSENT)]

    def all_rows(self) -> Rows:
        return self.whole_people(self.first_faces(self.people()))

    def whole_people(self, starts: Rows) -> Rows:
        """Every row of some people, given one row of each."""
        following = self._records["next"]
        found, rows = [starts], starts
        while len(rows):
            rows = following[rows]
            unfinished = rows != starts
            rows, starts = rows[unfinished], starts[unfinished]
            found.append(rows)
        return np.concatenate(found)

    def holds_face(self, rows: Rows) -> NDArray[np.bool_]:
        return np.asarray(self._records["next"][rows] != ABSENT)

    def is_only_face(self, rows: Rows) -> NDArray[np.bool_]:
        return np.asarray(self._records["next"][rows] == rows)

    def face_ids(self, rows: Rows) -> Ids:
        return np.asarray(self._records["face"][rows], np.int64)

    def person_ids(self, rows: Rows) -> Ids:
        return np.asarray(self._records["person"][rows], np.int64)

    def templates(self, rows: Rows) -> Templates:
        return widened(self._records["template"][rows])

    def leading_columns(self, rows: Rows, count: int) -> NDArray[np.float16]:
        return np.asarray(self._records["template"][rows, :count], np.float16)

    def in_order(self, rows: Rows) -> Rows:
        """By person and then by face id, which the gallery's history cannot change."""
        return rows[np.lexsort((self.face_ids(rows), self.person_ids(rows)))]

    def read(self, rows: Rows) -> Faces:
        return Faces(self.face_ids(rows), self.person_ids(rows), self.templates(rows))

    def read_people(self, starts: Rows) -> Faces:
        """Every face of some people, in order, given one row of each."""
        return self.read(self.in_order(self.whole_people(starts)))

    def add(self, face_ids: Ids, person_ids: Ids, templates: NDArray[np.float16]) -> Rows:
        """Store faces, of new or known people, and return their rows."""
        rows = self._allocate(len(face_ids))
        self._records["face"][rows] = face_ids
        self._records["person"][rows] = person_ids
        self._records["template"][rows] = templates

        order = np.lexsort((face_ids, person_ids))
        people, starts, counts = np.unique(person_ids[order], return_index=True, return_counts=True)
        ring = rows[order]
        following = np.roll(ring, -1)
        following[starts + counts - 1] = ring[starts]
        self._records["next"][ring] = following
        self._join(people, ring[starts])
        return rows

    def remove(self, people: Ids) -> Rows:
        """Wipe every face of these sorted, distinct people, and return the rows they had."""
        firsts = self.first_faces(people)
        self._directory.remove(self.person_ids(firsts))
        rows = self.whole_people(firsts)
        self._records[rows] = (0, 0, ABSENT, 0)
        self._free.frombytes(rows.tobytes())
        return rows

    def _join(self, people: Ids, firsts: Rows) -> None:
        """Enter new rings in the directory, or splice them into their person's ring."""
        known_firsts = self._directory.find(people)
        known = known_firsts != ABSENT
        old, new = known_firsts[known], firsts[known]
        following = self._records["next"]
        following[old], following[new] = following[new], following[old]

        entered = ~known
        entered[known] = self.face_ids(new) < self.face_ids(old)
        self._directory.remove(people[known & entered])
        self._directory.insert(people[entered], firsts[entered])

    def _allocate(self, count: int) -> Rows:
        kept = max(len(self._free) - count, 0)
        reused = np.array(self._free[kept:], np.int32)
        used = self._used + count - len(reused)
        if used > len(self._records):
            # A power of two, which huge pages divide.
            self._grow(1 << (used * self._layout.itemsize).bit_length())
        rows = np.concatenate([reused, np.arange(self._used, used, dtype=np.int32)])
        del self._free[kept:]
        self._used = used
        return rows

    def _grow(self, size: int) -> None:
        """Linux moves the pages rather than their content, and spare ones cost no memory."""
        del self._records  # a mapping cannot move while an array looks at it
        try:
            if sys.platform == "linux":
                self._memory.resize(size)
                if size >= HUGE_PAGES_FROM_BYTES:
                    with suppress(OSError):  # a kernel without them
                        self._memory.madvise(mmap.MADV_HUGEPAGE)
            else:
                larger = _private_memory(size)
                larger.write(self._memory)
                self._memory = larger
        finally:
            self._records = self._view()

    def _view(self) -> NDArray[np.void]:
        count = len(self._memory) // self._layout.itemsize
        return np.frombuffer(self._memory, self._layout, count)


def widened(halves: NDArray[np.float16]) -> Templates:
    """Half to single precision, exactly. OpenCV does it twenty times as fast as NumPy."""
    if not len(halves) or cv2.getVersionMajor() < 5:  # Macs have 4, which cannot.
        return halves.astype(np.float32)
    return np.asarray(cv2.subtract(halves, np.zeros(1), dtype=cv2.CV_32F), np.float32)


def _private_memory(size: int) -> mmap.mmap:
    if sys.platform == "linux":
        return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)  # a shared one could not grow
    return mmap.mmap(-1, size)
