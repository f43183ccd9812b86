"""Descriptors, projected to a few numbers in each space."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from faceodds.faces.builtin.arrays import Linear
from faceodds.faces.builtin.descriptors import describe
from faceodds.faces.face import Face, Floats


class HistogramEncoder:
    def __init__(self, projections: Mapping[str, Linear], fingerprint: str) -> None:
        self.fingerprint = f"histograms 1 {fingerprint}"
        self.licences = {"builtin projection": "Apache-2.0"}
        widths = [len(projection.bias) for projection in projections.values()]
        self.dimension = sum(widths)
        self.spaces = {
            space: slice(end - width, end)
            for space, width, end in zip(projections, widths, accumulate(widths), strict=True)
        }
        self._projections = projections

    def encode(self, faces: Sequence[Face], *, mirror: bool) -> Floats:
        """`mirror` changes nothing, as a face and its mirror image have the same descriptors."""
        features = np.empty((len(faces), self.dimension), np.float32)
        for row, face in zip(features, faces, strict=True):
            for space, descriptor in describe(face.photo, face.landmarks).items():
                row[self.spaces[space]] = self._projections[space].apply(descriptor)
        return features
