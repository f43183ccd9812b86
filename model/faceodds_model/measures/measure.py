"""The interface of every measure."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from faceodds_model.vectors import Floats, Singles

DEFAULT_MEASURE = "optimal"

SUMMARIES = {
    "optimal": "Log odds from lookup tables over several feature spaces and quality cues.",
    "optimal_projections": "Log odds from lookup tables over one-dimensional projections.",
    "optimal_raw": "Log odds from one-dimensional projections, without lookup tables.",
    "pca_mahalanobis": "Squared Mahalanobis distance over principal components, negated.",
    "whitened_cosine": "Cosine after whitening the principal components.",
    "pwc": "Cosine of principal components, each divided by its spread within a person.",
    "wwc": "Cosine after whitening the within-person scatter.",
    "bayesian": "Log likelihood ratio of the difference under two eigenspace Gaussians.",
    "soft_lda": "Squared distance of discriminant features weighted by eigenvalue, negated.",
    "euclidean": "Euclidean distance of discriminant features, negated.",
    "cosine": "Cosine of discriminant features.",
    "normalized_correlation": "Absolute cosine of discriminant features.",
    "liu": "Log of absolute cosine over l_p distance; after Liu (2014), reconstructed.",
}

TITLES = {
    "optimal": "Learned odds",
    "optimal_projections": "Learned odds, projections only",
    "optimal_raw": "Learned odds, without tables",
    "pca_mahalanobis": "Mahalanobis distance",
    "whitened_cosine": "Whitened cosine",
    "pwc": "Spread-scaled cosine",
    "wwc": "Within-person whitened cosine",
    "bayesian": "Bayesian likelihood ratio",
    "soft_lda": "Weighted discriminant distance",
    "euclidean": "Euclidean distance",
    "cosine": "Cosine",
    "normalized_correlation": "Normalised correlation",
    "liu": "Cosine over distance (Liu)",
}

# Scratch memory stays at a few tens of megabytes, however many faces are scored.
_PROBES_PER_BLOCK = 16
_REFERENCES_PER_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Measure(ABC):
    """Scores two templates: symmetric, always finite, and higher for more alike."""

    name: str

    @property
    def title(self) -> str:
        return TITLES[self.name]

    @property
    def summary(self) -> str:
        return SUMMARIES[self.name]

    @property
    def _probes_per_block(self) -> int:
        return _PROBES_PER_BLOCK

    def score(self, probes: Floats, references: Floats) -> Singles:
        """Every probe (p, T) against every reference (n, T), as (p, n)."""
        scores = np.empty((len(probes), len(references)), np.float32)
        for left in range(0, len(references), _REFERENCES_PER_BLOCK):
            columns = slice(left, left + _REFERENCES_PER_BLOCK)
            block = _single(references[None, columns])
            for top in range(0, len(probes), self._probes_per_block):
                rows = slice(top, top + self._probes_per_block)
                scores[rows, columns] = self._compare(_single(probes[rows, None]), block)
        return scores

    def score_pairs(self, a: Floats, b: Floats) -> Singles:
        """Each row of a (n, T) against the same row of b, as (n,)."""
        scores = np.empty(len(a), np.float32)
        for start in range(0, len(a), _REFERENCES_PER_BLOCK):
            rows = slice(start, start + _REFERENCES_PER_BLOCK)
            scores[rows] = self._compare(_single(a[None, rows]), _single(b[None, rows]))[0]
        return scores

    @abstractmethod
    def _compare(self, a: Floats, b: Floats) -> Floats:
        """Templates of shapes that broadcast to (i, j, T), scored as (i, j)."""


def transformed(templates: Floats, matrix: Floats) -> Floats:
    """The templates' leading columns times the matrix, as one product in double precision."""
    flat = templates.reshape(-1, templates.shape[-1])[:, : len(matrix)]
    return (flat.astype(np.float64) @ matrix).reshape(*templates.shape[:-1], matrix.shape[1])


def _single(templates: Floats) -> Floats:
    return np.asarray(templates, np.float32)
