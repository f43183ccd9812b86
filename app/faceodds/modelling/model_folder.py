"""Writing a model's folder."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from faceodds.errors import ConflictError, InvalidInputError, os_errors_as
from faceodds.process.files import check_writable, staged_files
from faceodds_model.model import CARD_FILE, NETWORK_FILE, Model
from faceodds_model.storage import MANIFEST


def prepare_destination(folder: Path, *, replace: bool) -> None:
    """Fails now, not after the photos have been encoded. Only a model is ever written over."""
    with _writing(folder):
        check_writable(folder)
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


def write_model(folder: Path, model: Model, card: str, network: Path | None) -> None:
    """An older model in the folder stays whole until every new file has been written."""
    with _writing(folder), staged_files(folder) as staged:
        model.save(staged)
        (staged / CARD_FILE).write_text(card, encoding="utf-8")
        if network:
            shutil.copyfile(network, staged / NETWORK_FILE)


def _writing(folder: Path) -> AbstractContextManager[None]:
    return os_errors_as(InvalidInputError, "unwritable_folder", f"Cannot write a model to {folder}")
