"""Families of elementary distances: the raw material of the optimal distance.

Each takes templates whose shapes broadcast to (i, j, T), and gives (its distances, i, j).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from faceodds_model.measures.measure import transformed
from faceodds_model.vectors import TINY, Floats, Integers

SPACE_FORMS = ("cosine", "liu")
# Added to squared distances, as a share of the squared lengths. It bounds `liu` for identical
# faces, and swamps the rounding of a difference of large sums.
_SOFTENING = 0.02


@dataclass(frozen=True, eq=False)
class Projections:
    """The gap between two faces along each column of `directions`."""

    names: tuple[str, ...]
    directions: Floats

    def distances(self, a: Floats, b: Floats) -> Floats:
        return np.abs(self._along(a) - self._along(b))

    def take(self, chosen: Integers) -> Self:
        return replace(self, names=_pick(self.names, chosen), directions=self.directions[:, chosen])

    def _along(self, templates: Floats) -> Floats:
        along = transformed(templates, self.directions).transpose(2, 0, 1)
        return np.ascontiguousarray(along, np.float32)


@dataclass(frozen=True, eq=False)
class Spaces:
    """Whole-space distances. A row of `weights` makes a space by weighting a template's columns.

    Distance k has the form `SPACE_FORMS[forms[k]]` in the space `weights[spaces[k]]`.
    """

    names: tuple[str, ...]
    weights: Floats
    spaces: Integers
    forms: Integers

    def distances(self, a: Floats, b: Floats) -> Floats:
        weights = self.weights[:, None, None]
        a, b = a[..., : weights.shape[-1]], b[..., : weights.shape[-1]]
        weighted = weights * a
        inner = np.vecdot(weighted, b)
        first, second = np.vecdot(weighted, a), np.vecdot(weights, b * b)
        cosine = inner / np.sqrt(first * second + TINY)
        gap = np.sqrt((1 + _SOFTENING) * (first + second) - 2 * inner + TINY)
        found: Floats = np.array([1 - cosine, -cosine / gap])[self.forms, self.spaces]
        return found

    def take(self, chosen: Integers) -> Self:
        used, spaces = np.unique(self.spaces[chosen], return_inverse=True)
        return type(self)(_pick(self.names, chosen), self.weights[used], spaces, self.forms[chosen])


@dataclass(frozen=True, eq=False)
class Extremes:
    """The higher (sign 1) or the lower (sign -1) of two faces' lengths or values of a cue."""

    names: tuple[str, ...]
    columns: Integers
    signs: Floats

    def distances(self, a: Floats, b: Floats) -> Floats:
        signs = self.signs[:, None, None]
        first, second = (signs * face.transpose(2, 0, 1)[self.columns] for face in (a, b))
        found: Floats = signs * np.maximum(first, second)
        return found

    def take(self, chosen: Integers) -> Self:
        return type(self)(_pick(self.names, chosen), self.columns[chosen], self.signs[chosen])


Family = Projections | Spaces | Extremes


@dataclass(frozen=True, eq=False)
class Pool:
    """Several families' distances, one family after another."""

    families: tuple[Family, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for family in self.families for name in family.names)

    def distances(self, a: Floats, b: Floats) -> Floats:
        return np.concatenate([family.distances(a, b) for family in self.families])

    def take(self, chosen: Integers) -> "Pool":
        """`chosen` must ascend."""
        kept: list[Family] = []
        for family in self.families:
            inside = chosen[(chosen >= 0) & (chosen < len(family.names))]
            if len(inside):
                kept.append(family.take(inside))
            chosen = chosen - len(family.names)
        return Pool(tuple(kept))


def _pick(names: tuple[str, ...], chosen: Integers) -> tuple[str, ...]:
    return tuple(names[index] for index in chosen.tolist())
