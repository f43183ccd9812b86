"""`faceodds weights`."""

from pathlib import Path
from typing import Annotated

import typer

from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS
from faceodds.faces.runtime.weights import save_weights


def weights(folder: Annotated[Path, typer.Argument(help="Later given as --weights-dir.")]) -> None:
    """Download the sface weights into a folder, for a machine that cannot reach the hub."""
    save_weights(ENCODERS[DEFAULT_ENCODER].weights, folder)
    typer.echo(f"The weights are in {folder}.")
