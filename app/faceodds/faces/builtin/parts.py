"""The `builtin` pipeline, put together from its trained arrays."""

from pathlib import Path

from faceodds.faces.builtin.arrays import FINDER_FILE, PROJECTION_FILE, SHIPPED_FOLDER, read_maps
from faceodds.faces.builtin.encoder import HistogramEncoder
from faceodds.faces.builtin.finder import CascadeFinder
from faceodds.faces.pipeline import Pipeline


def load_finder(folder: Path = SHIPPED_FOLDER) -> CascadeFinder:
    return CascadeFinder(*read_maps(folder / FINDER_FILE))


def load_builtin(folder: Path = SHIPPED_FOLDER) -> Pipeline:
    encoder = HistogramEncoder(*read_maps(folder / PROJECTION_FILE))
    return Pipeline("builtin", load_finder(folder), encoder)
