"""The steps around training a model on photos: the checks before it, and its folder after."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from faceodds.datasets.photos import LabelledPhoto
from faceodds.errors import ConflictError, InvalidInputError
from faceodds.faces.face import CUE_NAMES
from faceodds.faces.pipeline import Pipeline
from faceodds.modelling.training_set import albums_of
from faceodds_model.errors import ModelError
from faceodds_model.model import CARD_FILE, NETWORK_FILE, Model
from faceodds_model.storage import MANIFEST
from faceodds_model.training.fit import Source
from faceodds_model.training.train import check_enough_people


def source_of(pipeline: Pipeline) -> Source:
    return Source(
        pipeline.name, pipeline.fingerprint, pipeline.licences, pipeline.spaces, CUE_NAMES
    )


def check_photos(photos: Sequence[LabelledPhoto]) -> None:
    """Too few is known before any is encoded."""
    check_enough_people(sum(len(album) > 1 for album in albums_of(photos).values()))


@contextmanager
def training_errors() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise InvalidInputError("cannot_train", str(error)) from error


def prepare_destination(folder: Path, *, replace: bool) -> None:
    """Fails now, not after the photos have been encoded. Only a model is ever written over."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / MANIFEST).exists():
            if not replace:
                raise ConflictError(
                    "model_exists",
                    f"{folder} already holds a model. Name another folder, or add --replace.",
                )
        elif any(folder.iterdir()):
            raise ConflictError(
                "folder_not_empty", f"{folder} holds other files. Name a new or empty folder."
            )
        tempfile.TemporaryFile(dir=folder).close()


def write_model(folder: Path, model: Model, card: str, network: Path | None) -> None:
    """An older model in the folder stays whole until every new file has been written."""
    with _writing(folder), tempfile.TemporaryDirectory(dir=folder) as scratch:
        staged = Path(scratch)
        model.save(staged)
        (staged / CARD_FILE).write_text(card, encoding="utf-8")
        if network:
            shutil.copyfile(network, staged / NETWORK_FILE)
        for file in sorted(staged.iterdir()):
            file.replace(folder / file.name)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"Cannot write a model to {folder}: {error.strerror}."
        raise InvalidInputError("unwritable_folder", detail) from error
