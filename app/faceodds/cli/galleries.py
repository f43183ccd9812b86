"""`faceodds galleries`."""

from math import inf
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faceodds.cli.remote import Csv, Json, MaxRate, Yes, on_service, print_records
from faceodds.cli.text import counted, say

if TYPE_CHECKING:
    from faceodds import Client

_COLUMNS = (
    *("name", "people", "faces", "max_false_match_rate", "keep_crops", "audit_decisions"),
    *("sightings", "sighting_days", "identify_keys_add_sightings"),
)

KeepCrops = Annotated[
    bool | None,
    typer.Option(help="Keep a crop of each face, for thumbnails and a change of encoder."),
]
AuditDecisions = Annotated[
    bool | None, typer.Option(help="Log each identify and verify decision in the audit log.")
]
SightingDays = Annotated[
    float | None, typer.Option(help="Erase each sighting this many days after it was added.")
]
IdentifyKeysAdd = Annotated[
    bool | None, typer.Option(help="Let an identify key, such as a camera's, add sightings.")
]

galleries = typer.Typer(help="List, create, change and delete galleries.", no_args_is_help=True)


@galleries.command("list")
@on_service
def list_(client: "Client", as_json: Json = False, as_csv: Csv = False) -> None:
    """List the galleries that the key may use."""
    print_records(client.galleries.list(), _COLUMNS, as_json, as_csv)


@galleries.command()
@on_service
def create(
    client: "Client",
    gallery: str,
    max_false_match_rate: MaxRate = None,
    keep_crops: KeepCrops = True,
    audit_decisions: AuditDecisions = False,
    sighting_days: SightingDays = None,
    identify_keys_add_sightings: IdentifyKeysAdd = False,
) -> None:
    """Make an empty gallery."""
    client.galleries.create(
        gallery,
        max_false_match_rate=max_false_match_rate,
        keep_crops=bool(keep_crops),
        audit_decisions=bool(audit_decisions),
        sighting_days=sighting_days,
        identify_keys_add_sightings=bool(identify_keys_add_sightings),
    )
    say(f"Made the gallery {gallery}.")


@galleries.command()
@on_service
def update(
    client: "Client",
    gallery: str,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    max_false_match_rate: MaxRate = None,
    default_rate: Annotated[
        bool, typer.Option("--default-rate", help="Go back to the default false-match rate.")
    ] = False,
    keep_crops: KeepCrops = None,
    audit_decisions: AuditDecisions = None,
    sighting_days: SightingDays = None,
    keep_sightings: Annotated[
        bool, typer.Option("--keep-sightings", help="Go back to keeping sightings for good.")
    ] = False,
    identify_keys_add_sightings: IdentifyKeysAdd = None,
    yes: Yes = False,
) -> None:
    """Rename a gallery or change its settings. What is not given stays as it is."""
    if default_rate and max_false_match_rate is not None:
        raise typer.BadParameter("give --max-false-match-rate or --default-rate, not both.")
    if keep_sightings and sighting_days is not None:
        raise typer.BadParameter("give --sighting-days or --keep-sightings, not both.")
    changes: Any = {
        "name": name,
        "keep_crops": keep_crops,
        "audit_decisions": audit_decisions,
        "identify_keys_add_sightings": identify_keys_add_sightings,
    }
    if keep_sightings or sighting_days is not None:
        changes["sighting_days"] = sighting_days
    if default_rate or max_false_match_rate is not None:
        changes["max_false_match_rate"] = max_false_match_rate
    found = client.galleries.get(gallery)
    if keep_crops is False and found.keep_crops and not yes:
        typer.confirm(f"Delete every crop in {found.name}?", abort=True, err=True)
    is_shorter = sighting_days is not None and sighting_days < (found.sighting_days or inf)
    if is_shorter and found.sightings and not yes:
        older = f"added to {found.name} more than {sighting_days:g} days ago"
        typer.confirm(f"Erase the sightings that were {older}?", abort=True, err=True)
    print_records([client.galleries.update(gallery, **changes)], _COLUMNS, False, False)


@galleries.command()
@on_service
def merge(
    client: "Client",
    gallery: str,
    into: Annotated[str, typer.Option(help="The gallery that stays.")],
) -> None:
    """Move GALLERY's people to another, and delete GALLERY."""
    kept = client.galleries.merge(gallery, into=into)
    say(f"Merged {gallery} into {into}, which has {counted(kept.people, 'person', 'people')}.")


@galleries.command()
@on_service
def delete(client: "Client", gallery: str, yes: Yes = False) -> None:
    """Erase a gallery and everybody in it. The default gallery is only emptied."""
    found = client.galleries.get(gallery)
    what = f"the gallery {found.name} and its {counted(found.people, 'person', 'people')}"
    if found.sightings:
        what += f", with {counted(found.sightings, 'sighting')}"
    if not yes:
        typer.confirm(f"Delete {what}?", abort=True, err=True)
    client.galleries.delete(gallery)
    say(f"Deleted {what}.")
