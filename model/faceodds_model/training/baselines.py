"""The measures that need only scatter matrices: Liu's family, and Mahamud and Hebert's rivals."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.measures.geometric import Cosine, Euclidean, Liu, Quadratic
from faceodds_model.measures.measure import Measure
from faceodds_model.projector import Projector
from faceodds_model.training.samples import Samples
from faceodds_model.training.subspaces import (
    RANK_TOLERANCE,
    Scatter,
    discriminants,
    eigenpairs,
    whitening,
)
from faceodds_model.vectors import Floats

SOFT_LDA_ENERGY = 0.99
SOFT_LDA_POWER = 0.2
# Just enough to whiten a singular scatter; with the model's own ridge, wwc would be `cosine`.
WWC_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Components:
    """The principal components of the space that templates keep, and their scatter.

    Discriminant features times `basis` are principal components, in the features' own units.
    """

    basis: Floats
    scatter: Scatter
    people: int

    @classmethod
    def of(cls, projector: Projector, templates: Samples) -> "Components":
        width = projector.layout.discriminants
        directions = projector.matrix[:, :width]
        orthonormal = whitening(directions.T @ directions, 0)
        placed = templates.vectors[:, :width] @ orthonormal
        _, rotation = eigenpairs(np.cov(placed, rowvar=False).reshape(width, width))
        scatter = Scatter.of(placed @ rotation, templates.people, templates.repeated_people())
        return cls(orthonormal @ rotation, scatter, len(np.unique(templates.people)))

    @property
    def variances(self) -> Floats:
        return _floored(np.diag(self.scatter.total))


def discriminant_measures(width: int, liu_p: float) -> list[Measure]:
    return [
        Euclidean("euclidean", width, None),
        Cosine("cosine", width, None, absolute=False),
        Cosine("normalized_correlation", width, None, absolute=True),
        Liu("liu", width, None, liu_p),
    ]


def whitened_cosines(components: Components) -> list[Measure]:
    matrices = {
        "whitened_cosine": components.basis / np.sqrt(components.variances),
        "pwc": components.basis / np.sqrt(_floored(components.scatter.spreads)),
        "wwc": components.basis @ whitening(components.scatter.within, WWC_RIDGE),
    }
    return [
        Cosine(name, len(matrix), matrix.astype(np.float32), absolute=False)
        for name, matrix in matrices.items()
    ]


def pca_mahalanobis(components: Components, terms: int) -> Measure:
    weights = 1 / components.variances[:terms]
    return _quadratic("pca_mahalanobis", components.basis[:, :terms], weights)


def soft_lda(components: Components, terms: int, ridge: float) -> Measure:
    energy = np.cumsum(components.variances) / components.variances.sum()
    kept = int(np.searchsorted(energy, SOFT_LDA_ENERGY)) + 1
    gains, directions = discriminants(components.scatter.leading(kept), ridge)
    terms = min(terms, components.people - 1)
    matrix = components.basis[:, :kept] @ directions[:, :terms]
    return _quadratic("soft_lda", matrix, gains[:terms] ** SOFT_LDA_POWER)


def bayesian(components: Components, terms: int) -> Measure:
    """Both densities are Gaussian, so their log ratio is one quadratic form of the difference."""
    same, same_volume = _eigenspace_gaussian(2 * components.scatter.within, terms // 2)
    different, different_volume = _eigenspace_gaussian(2 * components.scatter.total, terms // 2)
    weights, axes = eigenpairs((same - different) / 2)
    offset = (different_volume - same_volume) / 2
    return _quadratic("bayesian", components.basis @ axes, weights, offset)


def _eigenspace_gaussian(covariance: Floats, kept: int) -> tuple[Floats, float]:
    """Precision and log determinant. The residual space has the mean of the other eigenvalues."""
    values, vectors = eigenpairs(covariance)
    values = _floored(values)
    # Past the scatter's rank there would be no residual variance left to estimate.
    kept = min(kept, int((values > values[-1]).sum()) - 1) if _singular(values) else kept
    if kept < len(values):
        values[kept:] = values[kept:].mean()
    return (vectors / values) @ vectors.T, float(np.log(values).sum())


def _singular(floored: Floats) -> bool:
    return bool(floored[-1] <= RANK_TOLERANCE * floored[0])


def _floored(variances: Floats) -> Floats:
    found: Floats = np.maximum(variances, RANK_TOLERANCE * variances.max())
    return found


def _quadratic(name: str, matrix: Floats, weights: Floats, offset: float = 0.0) -> Measure:
    return Quadratic(name, len(matrix), matrix.astype(np.float32), weights, offset)
