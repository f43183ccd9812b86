"""Whether two clusters of faces are one person: would the smaller's mean face be identified as the
larger?

Cosine is linear in each face, so a cluster's centroid stands for all its faces, however many.
"""

from collections.abc import Sequence

import numpy as np

from faceodds_model.decision import RATE_PER_PERSON, RATE_PER_SEARCH, Cohort, is_match
from faceodds_model.model import Model
from faceodds_model.normalisation import cohort_moments, comparison_rates
from faceodds_model.vectors import Doubles, Flags, Floats, Integers, Singles, lengths

MEASURE = "cosine"
# One picture, mirrored, scaled or saved again, stays above this. Two photos seldom reach it.
NEAR_COPY_COSINE = 0.93
# The mean cosine across two clusters, over that within the looser. Relatives are no strangers, so
# only this keeps them apart. On the fitting sets, two people reach 0.52, and one falls to 0.66.
LEAST_COHESION = 0.6


def near_copies(model: Model, templates: Sequence[Floats]) -> list[int]:
    """For each face, the first that it is a near copy of, which may be itself."""
    if not templates:
        return []
    vectors = model.search_vectors(np.array(templates))
    are_copies = (vectors @ vectors.T > NEAR_COPY_COSINE) | np.eye(len(vectors), dtype=bool)
    return [int(first) for first in are_copies.argmax(axis=1)]


class Linkage:
    """A centroid is a row: its faces' mean search vector, trait strengths and cohort moments.

    `faces` is the size of the whole collection, and `max_rate` the most that one face may risk of
    joining any stranger in it.
    """

    def __init__(self, cohort: Cohort, faces: int, max_rate: float = RATE_PER_SEARCH) -> None:
        self._model: Model = cohort.model
        self._calibration = self._model.calibration[MEASURE]
        self._cohort = cohort.distinct
        self._rate_per_face = max_rate / max(faces, 1)
        self._width = self._model.layout.discriminants

    @property
    def centroid_width(self) -> int:
        return self._width + len(self._calibration.traits.columns) + 2

    def centroids_of(self, templates: Floats) -> Singles:
        """Of each face on its own."""
        vectors, traits = self._model.search_vectors(templates), self._calibration.traits
        strengths, theirs = traits.strengths(templates), traits.strengths(self._cohort)
        z = self._calibration.z_score(vectors @ self._model.search_vectors(self._cohort).T)
        # `moments_at` for every pair, as two products of matrices.
        z -= (strengths * traits.means) @ theirs.T
        z /= np.sqrt(1 + (strengths * traits.variances) @ theirs.T)
        moments = cohort_moments(self._calibration, z)
        return np.column_stack([vectors, strengths, *moments]).astype(np.float32)

    def vectors(self, centroids: Singles) -> Singles:
        return centroids[:, : self._width]

    def scores(self, smaller: Singles, larger: Singles) -> Doubles:
        """The cohort-normalised score of each row of one with the same row of the other.

        The larger is taken at unit length. That cancels its photos' noise, and stretches what its
        person shares with strangers by as much. The smaller is not, so two large clusters of
        relatives join no sooner than their single photos would be mistaken.
        """
        a, b = self.vectors(smaller), self.vectors(larger)
        stretch = 1 / lengths(b)
        strengths = smaller[:, self._width : -2], larger[:, self._width : -2]
        shared, spread = self._calibration.traits.moments_at(*strengths)
        z = (self._calibration.z_score(np.vecdot(a, b) * stretch) - shared * stretch) / spread
        either_way = ((z - side[:, -2] * stretch) / side[:, -1] for side in (smaller, larger))
        return np.asarray(np.minimum(*either_way))

    def are_one_person(
        self, scores: Doubles, smaller: Singles, larger: Singles, sizes: Integers
    ) -> Flags:
        """`sizes` (2, n) are the smaller's and the larger's."""
        # A search's rate is shared among the clusters by size, so that it holds for them all.
        limits = np.minimum(self._rate_per_face * sizes[1], RATE_PER_PERSON)
        is_no_stranger = comparison_rates(self._calibration, scores) <= limits
        return np.asarray(is_no_stranger & self._cohere(smaller, larger, sizes))

    def show_two_people(self, first: Floats, second: Floats) -> bool:
        """Whether two samples of templates, each of one person, are plainly not of the same."""
        if not (len(first) and len(second)):
            return False
        samples = sorted((first, second), key=len)
        a, b = (self.centroids_of(one).mean(axis=0, keepdims=True) for one in samples)
        sizes = np.array([[len(one)] for one in samples])
        return not (self.could_be_one(a, b) & self._cohere(a, b, sizes)).item()

    def could_be_one(self, a: Singles, b: Singles) -> Flags:
        """Whether each two would match if no others were compared."""
        return is_match(comparison_rates(self._calibration, self.scores(a, b)))

    def log_ratios(self, scores: Doubles) -> Doubles:
        return self._calibration.log_ratio(scores)

    def _cohere(self, smaller: Singles, larger: Singles, sizes: Integers) -> Flags:
        a, b = self.vectors(smaller), self.vectors(larger)
        within = (sizes * [np.vecdot(a, a), np.vecdot(b, b)] - 1) / np.maximum(sizes - 1, 1)
        return np.asarray(
            (np.vecdot(a, b) >= LEAST_COHESION * within.min(axis=0)) | (sizes[0] == 1)
        )
