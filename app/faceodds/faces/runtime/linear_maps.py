"""Trained linear maps, and the files that hold them."""

import hashlib
import io
import zlib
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
