"""The data directory keeps a copy of the weights, so that they are needed only once."""

from contextlib import suppress
from pathlib import Path

from faceodds.faces.encoders.registry import DEFAULT_ENCODER, weights_of
from faceodds.faces.runtime.weights import Weights, read_weights
from faceodds.process.files import atomic_write
from faceodds.settings import Settings


def lacking_weights(settings: Settings, encoder: str = DEFAULT_ENCODER) -> list[Weights]:
    return [weights for weights in weights_of(encoder) if not weights.is_in(settings.kept_weights)]


def weights_folder(settings: Settings, encoder: str = DEFAULT_ENCODER) -> Path | None:
    """For commands that need no data directory: they add to a kept copy only to make it whole."""
    named, needed = settings.weights_dir, weights_of(encoder)
    is_whole = all(one.is_named_in(named) if named else one.is_on_hub for one in needed)
    if not is_whole and len(lacking_weights(settings, encoder)) < len(needed):
        return obtain_weights(settings, encoder)
    return _whole_folder(settings, encoder)


def is_handed_over(settings: Settings, encoder: str) -> bool:
    """Whether the files that only the user can fetch are here.

    By their names, so that a damaged file is reported and not passed over for a weaker model.
    """
    folders = [folder for folder in (settings.weights_dir, settings.kept_weights) if folder]
    return all(
        weights.is_on_hub or any(weights.is_named_in(folder) for folder in folders)
        for weights in weights_of(encoder)
    )


def obtain_weights(settings: Settings, encoder: str = DEFAULT_ENCODER) -> Path | None:
    """Keeps what is lacking, and gives the folder to read. It raises if a file cannot be had."""
    for weights in lacking_weights(settings, encoder):
        otherwise = None if weights.is_on_hub else settings.kept_weights
        content = read_weights(weights, settings.weights_dir or otherwise)
        with suppress(OSError):  # A replica may have no data directory to write to.
            keep_weights(settings, weights, content)
    return _whole_folder(settings, encoder)


def make_weights_folder(settings: Settings) -> None:
    for folder in (settings.data_dir, settings.kept_weights):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def keep_weights(settings: Settings, weights: Weights, content: bytes) -> None:
    make_weights_folder(settings)
    with atomic_write(settings.kept_weights / weights.filename) as file:
        file.write(content)


def _whole_folder(settings: Settings, encoder: str) -> Path | None:
    """The kept copy if it is whole, else the folder that was named. None stands for the hub."""
    return settings.weights_dir if lacking_weights(settings, encoder) else settings.kept_weights
