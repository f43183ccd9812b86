"""Embeddings and cues as they are stored, and their way to templates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceodds_model.model import Model

Vector = NDArray[np.float32]
_STORED = np.dtype("<f4")


def pack(vector: Vector) -> bytes:
    return vector.astype(_STORED).tobytes()


def unpack(blobs: Sequence[bytes]) -> Vector:
    return np.frombuffer(b"".join(blobs), _STORED).reshape(len(blobs), -1)


def templates_of(model: Model, faces: Sequence[Sequence[Any]]) -> Vector:
    """From rows that end with a packed embedding and packed cues."""
    if not faces:
        return np.empty((0, model.template_width), np.float32)
    embeddings, cues = unpack([face[-2] for face in faces]), [face[-1] for face in faces]
    some_cues = next(filter(None, cues), None)
    if some_cues is None:
        return model.project(embeddings, None)
    absent = pack(np.full(len(some_cues) // _STORED.itemsize, np.nan, np.float32))
    return model.project(embeddings, unpack([blob or absent for blob in cues]))
