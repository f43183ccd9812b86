"""A map from person id to row, at 12 bytes a person."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

ABSENT = -1
# A change copies one page, so it costs the same in a gallery of any size.
PAGE_BITS = 13


class Directory:
    """Sorted arrays, one pair for each range of ids. Methods take sorted, distinct ids."""

    def __init__(self) -> None:
        self._pages: dict[int, tuple[NDArray[np.int64], NDArray[np.int32]]] = {}
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def people(self) -> NDArray[np.int64]:
        """Every id, ascending."""
        pages = (self._pages[number][0] for number in sorted(self._pages))
        return np.concatenate([np.empty(0, np.int64), *pages])

    def find(self, people: NDArray[np.int64]) -> NDArray[np.int32]:
        """Each person's row, or ABSENT."""
        found = np.full(len(people), ABSENT, np.int32)
        for number, part in _by_page(people):
            if number in self._pages:
                ids, rows = self._pages[number]
                places = np.minimum(ids.searchsorted(people[part]), len(ids) - 1)
                found[part] = np.where(ids[places] == people[part], rows[places], ABSENT)
        return found

    def insert(self, people: NDArray[np.int64], new_rows: NDArray[np.int32]) -> None:
        """Add people who are absent."""
        for number, part in _by_page(people):
            ids, rows = self._pages.get(number) or (people[:0], new_rows[:0])
            places = ids.searchsorted(people[part])
            self._pages[number] = (
                np.insert(ids, places, people[part]),
                np.insert(rows, places, new_rows[part]),
            )
        self._size += len(people)

    def remove(self, people: NDArray[np.int64]) -> None:
        """Drop people who are present."""
        for number, part in _by_page(people):
            ids, rows = self._pages.pop(number)
            places = ids.searchsorted(people[part])
            if len(places) < len(ids):
                self._pages[number] = np.delete(ids, places), np.delete(rows, places)
        self._size -= len(people)


def _by_page(people: NDArray[np.int64]) -> Iterator[tuple[int, slice]]:
    numbers = people >> PAGE_BITS
    starts = (np.flatnonzero(numbers[1:] != numbers[:-1]) + 1).tolist()
    for start, stop in pairwise([0, *starts, len(people)] if len(people) else []):
        yield int(numbers[start]), slice(start, stop)
