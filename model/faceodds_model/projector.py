"""Features in, templates out: the part of a model that is applied once to each face."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.traits import TraitDetectors
from faceodds_model.vectors import Floats, Singles, lengths

# Far outside any real face, and small enough that sums of squares stay finite.
_COORDINATE_LIMIT = 1000.0
_CUE_LIMIT = 8.0
_BLOCK_NUMBERS = 1 << 20


def log_lengths(discriminants: Floats) -> Floats:
    return np.log(lengths(discriminants))[:, None]


@dataclass(frozen=True, eq=False)
class Projector:
    """`centres` and `spreads` standardise the length, then the cues."""

    layout: Layout
    mean: Floats
    vectors: Floats
    scales: Floats
    centres: Floats
    spreads: Floats
    shortest: float
    longest: float
    traits: TraitDetectors | None = None

    @cached_property
    def matrix(self) -> Floats:
        """(features, coordinates). The vectors are stored in half precision, scaled to fit it."""
        return self.vectors.astype(np.float64) * self.scales

    @property
    def dimension(self) -> int:
        return len(self.mean)

    def with_traits(self, names: tuple[str, ...], traits: TraitDetectors | None) -> "Projector":
        return replace(self, layout=replace(self.layout, trait_names=names), traits=traits)

    def project(self, features: Floats, cues: Floats | None) -> Singles:
        """Templates, rounded to half precision. No cues, or a NaN among them, means a bare face."""
        self._check_width(features)
        expected = (len(features), len(self.layout.cue_names))
        if cues is None or not self.layout.cue_names:
            cues = np.full(expected, np.nan)
        cues = cues[..., : expected[1]]  # Cues are only appended to, and it knows the first.
        if cues.shape != expected:
            raise ModelError(f"Expected quality cues of shape {expected}, not {cues.shape}.")
        templates = np.empty((len(features), self.layout.width), np.float32)
        block = max(1, _BLOCK_NUMBERS // self.dimension)
        for start in range(0, len(features), block):
            rows = slice(start, start + block)
            templates[rows] = self._project(features[rows], cues[rows]).astype(np.float16)
        return templates

    def check_features(self, features: Floats) -> None:
        """Refuse what the encoder cannot have produced: such vectors would all look alike."""
        features = np.atleast_2d(np.asarray(features, np.float64))
        self._check_width(features)
        if not np.isfinite(features).all():
            raise ModelError("An embedding must hold finite numbers only, without NaN or infinity.")
        if (np.abs(features) > self.longest).any() or (lengths(features) > self.longest).any():
            raise ModelError("The embedding's numbers are far larger than this encoder's.")
        if (lengths(features) < self.shortest).any():
            raise ModelError(
                "The embedding is zero, normalised or scaled down. "
                "Send it exactly as the encoder gave it."
            )

    def _check_width(self, features: Floats) -> None:
        if features.ndim != 2:
            raise ModelError(f"Expected one row for each face, not shape {features.shape}.")
        if features.shape[1] != self.dimension:
            raise ModelError(
                f"An embedding must have {self.dimension} numbers, not {features.shape[1]}."
            )

    def _project(self, features: Floats, cues: Floats) -> Floats:
        # In double precision, so that a face rounds to the same template in any batch.
        features = features.astype(np.float64)
        coordinates = (features - self.mean) @ self.matrix
        coordinates = coordinates.clip(-_COORDINATE_LIMIT, _COORDINATE_LIMIT)
        length = log_lengths(coordinates[:, : self.layout.discriminants])
        standard = (np.hstack([length, cues]) - self.centres) / self.spreads
        length, cues = np.hsplit(standard.clip(-_CUE_LIMIT, _CUE_LIMIT), [1])
        flag = np.isfinite(cues).all(axis=1, keepdims=True) & bool(cues.shape[1])
        traits = self.traits.coordinates(features) if self.traits else features[:, :0]
        return np.hstack([coordinates, length, flag, np.where(flag, cues, 0), traits])
