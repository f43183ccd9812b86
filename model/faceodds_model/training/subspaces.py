"""Principal components, scatter matrices and discriminant analysis."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.errors import ModelError
from faceodds_model.vectors import Floats, Integers

# Eigenvalues below this share of the largest are rounding error.
RANK_TOLERANCE = 1e-6
_EXACT_LIMIT = 1500
_POWER_STEPS = 3


def eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    """Largest first. Each vector's largest entry is positive, so that training is repeatable."""
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values[::-1], (vectors * np.sign(largest))[:, ::-1]


def principal_axes(centred: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` orthonormal columns, most variance first, inside the span of the rows."""
    rows, columns = centred.shape
    if columns <= min(rows, _EXACT_LIMIT):
        span = np.eye(columns, dtype=centred.dtype)
    elif rows <= _EXACT_LIMIT:
        return _axes_from_inner_products(centred, count)
    else:
        span = _leading_span(centred, min(count + count // 4 + 10, rows, columns), rng)
    reduced = (centred @ span).astype(np.float64)
    values, vectors = eigenpairs(reduced.T @ reduced)
    return span @ vectors[:, : _rank(values, count)]


def _axes_from_inner_products(centred: Floats, count: int) -> Floats:
    exact = centred.astype(np.float64)
    values, vectors = eigenpairs(exact @ exact.T)
    kept = _rank(values, count)
    axes: Floats = exact.T @ (vectors[:, :kept] / np.sqrt(values[:kept]))
    return axes


def _leading_span(centred: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Randomised subspace iteration: its cost is linear in both rows and columns."""
    mix = rng.standard_normal((len(centred), count)).astype(centred.dtype)
    for _ in range(_POWER_STEPS):
        mix = _orthonormal(centred @ (centred.T @ mix))
    return _orthonormal(centred.T @ mix)


def _orthonormal(columns: Floats) -> Floats:
    found: Floats = np.linalg.qr(columns).Q
    return found


def _rank(values: Floats, most: int) -> int:
    if values[0] <= 0:
        raise ModelError("Every training photo has the same features, so nothing can be learned.")
    return min(most, int((values > RANK_TOLERANCE * values[0]).sum()))


@dataclass(frozen=True, eq=False)
class Scatter:
    """`spreads` are the coordinates' variances within a person, averaged over people."""

    within: Floats
    between: Floats
    total: Floats
    spreads: Floats

    @classmethod
    def of(cls, rows: Floats, people: Integers, repeated: Integers) -> "Scatter":
        """Only `repeated` people count toward `within`: one photo says nothing about it."""
        centred = rows.astype(np.float64) - rows.mean(axis=0, dtype=np.float64)
        labels, owners, counts = np.unique(people, return_inverse=True, return_counts=True)
        means = np.zeros((len(labels), rows.shape[1]))
        np.add.at(means, owners, centred)
        means /= counts[:, None]
        counted = np.isin(people, repeated)
        deviations = (centred - means[owners])[counted]
        return cls(
            within=deviations.T @ deviations / len(deviations),
            between=(means.T * counts) @ means / len(rows),
            total=centred.T @ centred / len(rows),
            spreads=(1 / (counts[owners][counted] - 1)) @ deviations**2 / len(repeated),
        )

    def leading(self, count: int) -> "Scatter":
        """The scatter of the first `count` coordinates."""
        square = (slice(count), slice(count))
        return Scatter(
            self.within[square], self.between[square], self.total[square], self.spreads[:count]
        )


def whitening(within: Floats, ridge: float, nuisance: Floats | float = 0.0) -> Floats:
    """W such that W' (within + ridge * its mean eigenvalue + nuisance) W = I."""
    values, vectors = eigenpairs(within + nuisance)
    values = values + ridge * np.trace(within) / len(within)
    if values[-1] <= RANK_TOLERANCE**2 * values[0] or values[0] <= 0:
        raise ModelError(
            "The within-person scatter is singular. Set a ridge above 0, keep fewer components, "
            "or add photos that differ."
        )
    found: Floats = vectors / np.sqrt(values)
    return found


def discriminants(
    scatter: Scatter, ridge: float, nuisance: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Simultaneous diagonalisation: whiten the within-person scatter, then rotate the between.

    Gives the between-person variances, largest first, and the directions as columns.
    """
    whiten = whitening(scatter.within, ridge, nuisance)
    gains, rotation = eigenpairs(whiten.T @ scatter.between @ whiten)
    return np.maximum(gains, 0), whiten @ rotation
