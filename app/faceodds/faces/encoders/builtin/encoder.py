"""Descriptors, projected to a few numbers in each space."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from faceodds.faces.detectors.cascade.detector import load_cascade
from faceodds.faces.encoders.builtin.descriptors import describe
from faceodds.faces.encoders.registry import LoadOptions
from faceodds.faces.face import Face, Floats
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.runtime.linear_maps import PROJECTION_FILE, SHIPPED_FOLDER, Linear, read_maps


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

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        """A face and its mirror image have the same descriptors."""
        embeddings = np.empty((len(faces), self.dimension), np.float32)
        for row, face in zip(embeddings, faces, strict=True):
            for space, descriptor in describe(face.photo, face.landmarks).items():
                row[self.spaces[space]] = self._projections[space].apply(descriptor)
        return embeddings[:, None].repeat(len(mirrored), axis=1)


def load(_options: LoadOptions) -> Pipeline:
    return load_builtin(SHIPPED_FOLDER)


def load_builtin(folder: Path) -> Pipeline:
    encoder = HistogramEncoder(*read_maps(folder / PROJECTION_FILE))
    return Pipeline("builtin", load_cascade(folder), encoder)
