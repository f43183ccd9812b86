"""What the commands that encode labelled photos have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from faceodds.cli.text import warn

if TYPE_CHECKING:
    from faceodds.datasets.photos import PassedOver

_MOST_SHOWN = 10

Photos = Annotated[Path, typer.Argument(help="A folder of <person>/<photo>, or a CSV manifest.")]
NamedFaceOption = Annotated[
    Literal["central", "largest"], typer.Option(help="Which of several faces is the named one.")
]
CacheDir = Annotated[
    Path | None,
    typer.Option(help="Where features are kept for the next run.", show_default="the user's cache"),
]
Cache = Annotated[bool, typer.Option(help="Keep the faces' features on disk.")]
Replace = Annotated[bool, typer.Option("--replace", help="Write over an older model.")]


def cache_folder(cache_dir: Path | None, cache: bool) -> Path | None:
    """Says where, since features are biometric data that the user may want to delete."""
    from faceodds.datasets.feature_cache import default_cache_dir

    if not cache:
        return None
    folder = cache_dir or default_cache_dir()
    warn(f"Features are kept in {folder}")
    return folder


def report_passed_over(passed_over: Sequence["PassedOver"]) -> None:
    for entry in passed_over[:_MOST_SHOWN]:
        warn(f"Passed over {entry.where}: {entry.reason}.")
    if len(passed_over) > _MOST_SHOWN:
        warn(f"Passed over {len(passed_over) - _MOST_SHOWN:,} more.")
