"""The options that several commands share. None leaves the choice to `FACEODDS_<NAME>`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faceodds.errors import invalid_fields

if TYPE_CHECKING:
    from faceodds.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where the store and the key live.", show_default="~/.local/share/faceodds"),
]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(help="Such as postgresql://user@host/name.", show_default="SQLite in --data-dir"),
]
WeightsDir = Annotated[
    Path | None,
    typer.Option(help="A folder with the YuNet and SFace files.", show_default="download them"),
]


def load_settings(**options: Any) -> "Settings":
    from pydantic import ValidationError

    from faceodds.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None
