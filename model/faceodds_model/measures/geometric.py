"""Angles and distances in a linear image of the discriminant features."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.measures.measure import Measure, transformed
from faceodds_model.vectors import Floats, cosines

# Identical faces are at no distance, and perpendicular ones have no cosine to take the log of.
_LIU_FLOOR = 1e-4


@dataclass(frozen=True, eq=False)
class _Linear(Measure):
    """Works on the first `width` columns, times `matrix` if there is one."""

    width: int
    matrix: Floats | None

    @property
    def _probes_per_block(self) -> int:
        """Each block places the references anew, which is most of the cost of a wide matrix."""
        return super()._probes_per_block * (1 if self.matrix is None else 16)

    def _place(self, templates: Floats) -> Floats:
        if self.matrix is None:
            return templates[..., : self.width].astype(np.float64)
        return transformed(templates, self.matrix)


@dataclass(frozen=True, eq=False)
class Cosine(_Linear):
    absolute: bool

    def _compare(self, a: Floats, b: Floats) -> Floats:
        found = cosines(self._place(a), self._place(b))
        return np.abs(found) if self.absolute else found


@dataclass(frozen=True, eq=False)
class Euclidean(_Linear):
    def _compare(self, a: Floats, b: Floats) -> Floats:
        return -_distances(self._place(a), self._place(b), 2)


@dataclass(frozen=True, eq=False)
class Liu(_Linear):
    """The log of |cos(a, b)| / |a - b|_p."""

    p: float

    def _compare(self, a: Floats, b: Floats) -> Floats:
        a, b = self._place(a), self._place(b)
        angular = np.maximum(np.abs(cosines(a, b)), _LIU_FLOOR)
        scores: Floats = np.log(angular / np.maximum(_distances(a, b, self.p), _LIU_FLOOR))
        return scores


@dataclass(frozen=True, eq=False)
class Quadratic(_Linear):
    """`offset` less a weighted sum of squared differences. A weight may be negative."""

    weights: Floats
    offset: float

    def _compare(self, a: Floats, b: Floats) -> Floats:
        return self.offset - _squared_distances(self._place(a), self._place(b), self.weights)


def _squared_distances(a: Floats, b: Floats, weights: Floats | float) -> Floats:
    weighted = a * weights
    found: Floats = np.vecdot(weighted, a) + np.vecdot(b * weights, b) - 2 * np.vecdot(weighted, b)
    return found


def _distances(a: Floats, b: Floats, p: float) -> Floats:
    if p == 2:
        return np.sqrt(np.maximum(_squared_distances(a, b, 1.0), 0))
    gaps = np.abs(np.subtract(a, b, dtype=np.float32))
    found: Floats = (gaps**p).sum(axis=-1, dtype=np.float64) ** (1 / p)
    return found
