"""The data directory keeps a copy of the weights, so that they are needed only once."""

from contextlib import suppress
from pathlib import Path

from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS
from faceodds.faces.runtime.weights import Weights, read_weights
from faceodds.process.files import atomic_write
from faceodds.settings import Settings


def lacking_weights(settings: Settings, encoder: str = DEFAULT_ENCODER) -> list[Weights]:
    files = ENCODERS[encoder].weights if encoder in ENCODERS else ()
    return [weights for weights in files if not weights.is_in(settings.kept_weights)]


def weights_folder(settings: Settings, encoder: str = DEFAULT_ENCODER) -> Path | None:
    """The folder that was named, else the kept copy if it is whole. None stands for the hub."""
    if settings.weights_dir or lacking_weights(settings, encoder):
        return settings.weights_dir
    return settings.kept_weights


def obtain_weights(settings: Settings, encoder: str = DEFAULT_ENCODER) -> Path | None:
    """As `weights_folder`, after keeping what was lacking. It raises if a file cannot be had."""
    for weights in lacking_weights(settings, encoder):
        content = read_weights(weights, settings.weights_dir)
        with suppress(OSError):  # A replica may have no data directory to write to.
            keep_weights(settings, weights, content)
    return weights_folder(settings, encoder)


def make_weights_folder(settings: Settings) -> None:
    for folder in (settings.data_dir, settings.kept_weights):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def keep_weights(settings: Settings, weights: Weights, content: bytes) -> None:
    make_weights_folder(settings)
    with atomic_write(settings.kept_weights / weights.filename) as file:
        file.write(content)
