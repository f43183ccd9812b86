"""`faceodds galleries`."""

from typing import Annotated, Any

import typer

from faceodds.cli.options import DataDir
from faceodds.cli.remote import Csv, Json, MaxRate, Url, Yes, connect, print_records
from faceodds.cli.text import counted, say

_COLUMNS = ("name", "people", "faces", "max_false_match_rate", "keep_crops", "audit_decisions")

KeepCrops = Annotated[
    bool | None,
    typer.Option(help="Keep a crop of each face, for thumbnails and a change of encoder."),
]
AuditDecisions = Annotated[
    bool | None, typer.Option(help="Log each identify and verify decision in the audit log.")
]

galleries = typer.Typer(help="List, create, change and delete galleries.", no_args_is_help=True)


@galleries.command("list")
def list_(
    as_json: Json = False, as_csv: Csv = False, url: Url = None, data_dir: DataDir = None
) -> None:
    """List the galleries that the key may use."""
    with connect(url, data_dir) as client:
        print_records(client.galleries.list(), _COLUMNS, as_json, as_csv)


@galleries.command()
def create(
    gallery: str,
    max_false_match_rate: MaxRate = None,
    keep_crops: KeepCrops = True,
    audit_decisions: AuditDecisions = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Make an empty gallery."""
    with connect(url, data_dir) as client:
        client.galleries.create(
            gallery,
            max_false_match_rate=max_false_match_rate,
            keep_crops=bool(keep_crops),
            audit_decisions=bool(audit_decisions),
        )
    say(f"Made the gallery {gallery}.")


@galleries.command()
def update(
    gallery: str,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    max_false_match_rate: MaxRate = None,
    default_rate: Annotated[
        bool, typer.Option("--default-rate", help="Go back to the default false-match rate.")
    ] = False,
    keep_crops: KeepCrops = None,
    audit_decisions: AuditDecisions = None,
    yes: Yes = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Rename a gallery or change its settings. What is not given stays as it is."""
    if default_rate and max_false_match_rate is not None:
        raise typer.BadParameter("give --max-false-match-rate or --default-rate, not both.")
    changes: Any = {"name": name, "keep_crops": keep_crops, "audit_decisions": audit_decisions}
    if default_rate or max_false_match_rate is not None:
        changes["max_false_match_rate"] = max_false_match_rate
    with connect(url, data_dir) as client:
        found = client.galleries.get(gallery)
        if keep_crops is False and found.keep_crops and not yes:
            typer.confirm(f"Delete every crop in {found.name}?", abort=True, err=True)
        print_records([client.galleries.update(gallery, **changes)], _COLUMNS, False, False)


@galleries.command()
def merge(
    gallery: str,
    into: Annotated[str, typer.Option(help="The gallery that stays.")],
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Move GALLERY's people to another, and delete GALLERY."""
    with connect(url, data_dir) as client:
        kept = client.galleries.merge(gallery, into=into)
    say(f"Merged {gallery} into {into}, which has {counted(kept.people, 'person', 'people')}.")


@galleries.command()
def delete(gallery: str, yes: Yes = False, url: Url = None, data_dir: DataDir = None) -> None:
    """Erase a gallery and everybody in it. The default gallery is only emptied."""
    with connect(url, data_dir) as client:
        found = client.galleries.get(gallery)
        what = f"the gallery {found.name} and its {counted(found.people, 'person', 'people')}"
        if not yes:
            typer.confirm(f"Delete {what}?", abort=True, err=True)
        client.galleries.delete(gallery)
    say(f"Deleted {what}.")
