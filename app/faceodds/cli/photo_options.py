"""What the commands that encode labelled photos have in common."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import MODEL_HELP
from faceodds.cli.text import print_table, warn
from faceodds.defaults import NamedFace
from faceodds.faces.encoders.registry import DEFAULT_ENCODER

if TYPE_CHECKING:
    from faceodds.modelling.photo_job import PhotoJob
    from faceodds.modelling.report_tables import Table
    from faceodds.settings import Settings

Photos = Annotated[Path, typer.Argument(help="A folder of <person>/<photo>, or a CSV manifest.")]
NamedFaceOption = Annotated[
    NamedFace, typer.Option(help="Which of several faces is the named one.")
]
CacheDir = Annotated[
    Path | None,
    typer.Option(
        help="Where embeddings are kept for the next run.", show_default="the user's cache"
    ),
]
Cache = Annotated[bool, typer.Option(help="Keep the faces' embeddings on disk.")]
ModelOption = Annotated[
    str | None,
    typer.Option(help=MODEL_HELP, show_default=DEFAULT_ENCODER),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed draws the same galleries.")]
Replace = Annotated[bool, typer.Option("--replace", help="Write over an older model.")]


@contextmanager
def photo_job(
    settings: "Settings", face: NamedFace, cache_dir: Path | None, cache: bool
) -> Iterator["PhotoJob"]:
    from faceodds.cli.progress import progress_display
    from faceodds.datasets.feature_cache import default_cache_dir
    from faceodds.engine.kept_weights import weights_folder
    from faceodds.modelling.photo_job import PhotoJob

    folder = (cache_dir or default_cache_dir()) if cache else None
    with progress_display() as show:
        yield PhotoJob(partial(weights_folder, settings), folder, face, show, warn)


def print_tables(tables: Iterable["Table"]) -> None:
    for table in tables:
        typer.echo(f"\n{table.title}")
        print_table(table.heads, table.rows)
