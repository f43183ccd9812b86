"""What two strangers can share, such as youth, a covering or blur, and what it adds to a score."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.vectors import Doubles, Floats, Integers, unit


@dataclass(frozen=True, eq=False)
class TraitDetectors:
    """A quadratic discriminant for each trait, on an encoder's centred, unit embeddings.

    A trait's coordinate adds the embedding's part along its column of `vectors`, its squared
    parts along the `axes` as weighed by its column of `curvatures`, and its `offsets`. Ordinary
    faces have mean 0 and spread 1. At its `ceilings` a face plainly has the trait.
    """

    centre: Floats
    vectors: Floats
    axes: Floats
    curvatures: Floats
    offsets: Floats
    ceilings: Floats

    def coordinates(self, embeddings: Floats) -> Floats:
        placed = unit(embeddings - self.centre)
        found = placed @ self.vectors + np.square(placed @ self.axes) @ self.curvatures
        return np.minimum(found + self.offsets, self.ceilings)


@dataclass(frozen=True, eq=False)
class TraitTerms:
    """How traits move the mean and the variance of one measure's impostor z-scores.

    A face's strength in term k is how far `signs[k]` times its template's column `columns[k]`
    passes `starts[k]`. No start is negative, so the absent cues of a bare embedding have none.
    The product of two faces' strengths adds `means[k]` times itself to the mean, and
    `variances[k]` times itself to the variance.
    """

    columns: Integers
    signs: Floats
    starts: Floats
    means: Floats
    variances: Floats

    def strengths(self, templates: Floats) -> Doubles:
        return np.maximum(templates[..., self.columns] * self.signs - self.starts, 0, dtype=float)

    def moments(self, a: Floats, b: Floats) -> tuple[Doubles, Doubles]:
        """Impostors' mean and spread, for templates whose shapes broadcast to (..., T)."""
        return self.moments_at(self.strengths(a), self.strengths(b))

    def moments_at(self, a: Floats, b: Floats) -> tuple[Doubles, Doubles]:
        """The same, from the two faces' strengths."""
        return np.vecdot(a * self.means, b), np.sqrt(1 + np.vecdot(a * self.variances, b))

    def take(self, terms: Integers) -> "TraitTerms":
        return TraitTerms(*(part[terms] for part in vars(self).values()))

    def __add__(self, other: "TraitTerms") -> "TraitTerms":
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return TraitTerms(*(np.concatenate(both) for both in parts))


NO_TERMS = TraitTerms(np.empty(0, int), *np.empty((4, 0)))
