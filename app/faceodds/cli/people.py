"""`faceodds people`. People are named by their exact labels."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from faceodds.cli import exit_codes
from faceodds.cli.references import person_meant
from faceodds.cli.remote import Csv, Json, Yes, in_gallery, print_records
from faceodds.cli.text import counted, printable, say

if TYPE_CHECKING:
    from faceodds import Client

_COLUMNS = ("person", "faces", "suspended", "person_id")
Order = Annotated[Literal["oldest", "newest", "name"], typer.Option(help="Who comes first.")]

people = typer.Typer(help="List, rename, merge, suspend and delete people.", no_args_is_help=True)


@people.command("list")
@in_gallery
def list_(
    client: "Client", order: Order = "oldest", as_json: Json = False, as_csv: Csv = False
) -> None:
    """List everybody."""
    print_records(client.people.list(order=order), _COLUMNS, as_json, as_csv)


@people.command()
@in_gallery
def search(
    client: "Client", text: str, order: Order = "oldest", as_json: Json = False, as_csv: Csv = False
) -> None:
    """List those whose label holds each word of TEXT, in any case and without accents.

    The exit status is 1 if none does.
    """
    if not print_records(client.people.list(text, order=order), _COLUMNS, as_json, as_csv):
        raise typer.Exit(exit_codes.NO)


@people.command()
@in_gallery
def rename(client: "Client", person: str, new_label: str) -> None:
    """Give a person another label."""
    renamed = client.people.update(person_meant(client, person).person_id, person=new_label)
    say(f"{person} is now {renamed.person}.")


@people.command()
@in_gallery
def merge(
    client: "Client", person: str, into: Annotated[str, typer.Option(help="The person who stays.")]
) -> None:
    """Give PERSON's faces to another label, and delete PERSON."""
    merged, kept = (person_meant(client, label) for label in (person, into))
    kept = client.people.merge(merged.person_id, into=kept.person_id)
    say(f"Merged {merged.person} into {kept.person}, who has {counted(kept.faces, 'face')}.")


@people.command()
@in_gallery
def different(
    client: "Client",
    person: str,
    other: str,
    undo: Annotated[bool, typer.Option("--undo", help="Let checks list them again.")] = False,
) -> None:
    """Mark two look-alikes as different people, so that `duplicates` leaves them out."""
    one, two = (person_meant(client, label) for label in (person, other))
    client.people.mark_different(one.person_id, two.person_id, undo=undo)
    say(f"Checks {'may again' if undo else 'no longer'} list {one.person} with {two.person}.")


@people.command()
@in_gallery
def suspend(
    client: "Client",
    person: str,
    undo: Annotated[bool, typer.Option("--undo", help="Let them match again.")] = False,
) -> None:
    """Keep a person's faces, but never match them."""
    changed = client.people.update(person_meant(client, person).person_id, suspended=not undo)
    say(f"{changed.person} {'is suspended' if changed.suspended else 'can match again'}.")


@people.command()
@in_gallery
def delete(client: "Client", person: str, yes: Yes = False) -> None:
    """Erase a person, their faces and their sightings."""
    found = person_meant(client, person)
    what = f"{found.person} and their {counted(found.faces, 'face')}"
    if seen := sum(1 for _ in client.sightings.search_person(person_id=found.person_id)):
        what += f" and up to {counted(seen, 'sighting')} of them, named or not"
    if not yes:
        typer.confirm(printable(f"Delete {what}?"), abort=True, err=True)
    client.people.delete(found.person_id)
    say(f"Deleted {what}.")
