"""What the commands that call a running service have in common."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import DataDir, providing
from faceodds.cli.text import Cell, print_csv, print_json_list, print_table
from faceodds.defaults import DEFAULT_GALLERY

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.records import Record

Url = Annotated[
    str | None,
    typer.Option(
        help="The service. Its key goes in FACEODDS_API_KEY.",
        show_default="FACEODDS_URL, else the one that runs on --data-dir",
    ),
]
GalleryOption = Annotated[str, typer.Option(help="The gallery.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Measure = Annotated[str, typer.Option(help="How to score two faces.")]
MaxRate = Annotated[
    float | None,
    typer.Option(
        help="The most risk of naming a stranger that you accept.", show_default="the service's"
    ),
]
Parallel = Annotated[int, typer.Option(min=1, max=16, help="Batches under way at a time.")]


def connect(
    gallery: GalleryOption = DEFAULT_GALLERY, url: Url = None, data_dir: DataDir = None
) -> "Client":
    from faceodds import Client

    return Client(url, gallery=gallery, data_dir=data_dir)


def _connect_to_service(url: Url = None, data_dir: DataDir = None) -> "Client":
    return connect(url=url, data_dir=data_dir)


in_gallery, on_service = providing(connect), providing(_connect_to_service)


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both.")


def print_records(
    records: Iterable["Record"], columns: Sequence[str], as_json: bool, as_csv: bool
) -> int:
    """Whole in JSON; otherwise the fields named in `columns`. Returns how many there were."""
    check_one_format(as_json, as_csv)
    found = [record.model_dump(mode="json") for record in records]
    rows = ([_cell(fields[name]) for name in columns] for fields in found)
    if as_json:
        print_json_list(found)
    elif as_csv:
        print_csv(columns, rows)
    else:
        print_table([name.replace("_", " ").capitalize() for name in columns], rows)
    return len(found)


def _cell(value: Cell) -> Cell:
    return ("yes" if value else "no") if isinstance(value, bool) else value
