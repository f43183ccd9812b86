"""Trained linear maps, and the files that hold them."""

import hashlib
import io
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from faceodds.errors import SetupError
from faceodds.faces.face import Floats

SHIPPED_FOLDER = Path(__file__).parents[1] / "trained"
DETECTOR_FILE = "detector.npz"
PROJECTION_FILE = "projection.npz"


class Linear(NamedTuple):
    weights: Floats  # (inputs, outputs)
    bias: Floats

    def apply(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.bias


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


def read_maps(path: Path) -> tuple[dict[str, Linear], str]:
    """The maps in the order written, and the file's hash."""
    try:
        content = path.read_bytes()
        with np.load(io.BytesIO(content)) as arrays:
            names = dict.fromkeys(key.partition(".")[0] for key in arrays)
            maps = {
                name: Linear(
                    arrays[f"{name}.weights"] * arrays[f"{name}.scale"], arrays[f"{name}.bias"]
                )
                for name in names
            }
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        detail = f"{path} is missing or damaged. Install faceodds again."
        raise SetupError("damaged_model", detail) from error
    return maps, hashlib.sha256(content).hexdigest()


def _scale(weights: Floats) -> Floats:
    return np.asarray(np.abs(weights).max(axis=0) / 127, np.float32)
