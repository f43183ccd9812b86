"""`faceodds weights`."""

from pathlib import Path
from typing import Annotated

import typer


def weights(folder: Annotated[Path, typer.Argument(help="Later given as --weights-dir.")]) -> None:
    """Download the sface weights into a folder, for a machine that cannot reach the hub."""
    from faceodds.faces.encoders.registry import SFACE, YUNET
    from faceodds.faces.runtime.weights import read_weights

    contents = {file.filename: read_weights(file, None) for file in (YUNET, SFACE)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    typer.echo(f"The weights are in {folder}.")
