"""Writing linear maps in the form that `read_maps` takes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from faceodds.faces.face import Floats
from faceodds.faces.runtime.linear_maps import Linear


def write_maps(path: Path, maps: Mapping[str, Linear]) -> None:
    """Weights are stored as bytes, with a scale for each output."""
    arrays: dict[str, np.ndarray] = {}
    for name, (weights, bias) in maps.items():
        scale = _scale(weights)
        arrays[f"{name}.weights"] = np.round(weights / scale).astype(np.int8)
        arrays[f"{name}.scale"] = scale
        arrays[f"{name}.bias"] = bias
    np.savez_compressed(path, allow_pickle=False, **arrays)


def as_stored(weights: Floats) -> Floats:
    """The weights that a file would give back, so that a bias can be fitted to suit them."""
    scale = _scale(weights)
    return np.round(weights / scale) * scale


def _scale(weights: Floats) -> Floats:
    return np.asarray(np.abs(weights).max(axis=0) / 127, np.float32)
