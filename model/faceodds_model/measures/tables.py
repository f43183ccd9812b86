"""Lookup tables that turn elementary distances into log likelihood ratios."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model.vectors import Floats, Integers


@dataclass(frozen=True, eq=False)
class Tables:
    """Row k of `values` is sampled at `starts[k] + i * steps[k]`.

    Values between samples are interpolated, and the first and last segments run on without end:
    a table that should hold its last value ends in a flat segment.
    """

    starts: Floats
    steps: Floats
    values: Floats

    @cached_property
    def _slopes(self) -> Floats:
        return np.diff(self.values, axis=1, append=self.values[:, -1:])

    @cached_property
    def _row_starts(self) -> Integers:
        return np.arange(0, self.values.size, self.values.shape[1], dtype=np.intp)[:, None]

    def look_up(self, distances: Floats) -> Floats:
        """(tables, pairs) in and out."""
        position = (distances - self.starts[:, None]) / self.steps[:, None]
        segment = np.floor(position.clip(0, self.values.shape[1] - 2))
        position -= segment
        index = segment.astype(np.intp)
        index += self._row_starts
        position *= self._slopes.take(index)
        position += self.values.take(index)
        return position

    def take(self, rows: Integers | slice) -> "Tables":
        return Tables(self.starts[rows], self.steps[rows], self.values[rows])
