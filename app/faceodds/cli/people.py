"""`faceodds people`. People are named by their exact labels."""

from typing import Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.options import DataDir
from faceodds.cli.remote import Csv, GalleryOption, Json, Url, Yes, connect, print_records
from faceodds.cli.text import counted, printable, say
from faceodds.defaults import DEFAULT_GALLERY

_COLUMNS = ("person", "faces", "suspended", "person_id")

people = typer.Typer(help="List, rename, merge, suspend and delete people.", no_args_is_help=True)


@people.command("list")
def list_(
    as_json: Json = False,
    as_csv: Csv = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """List everybody, oldest first."""
    with connect(url, data_dir, gallery) as client:
        print_records(client.people.list(), _COLUMNS, as_json, as_csv)


@people.command()
def search(
    text: str,
    as_json: Json = False,
    as_csv: Csv = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """List those whose label holds TEXT, in any case. The exit status is 1 if none does."""
    with connect(url, data_dir, gallery) as client:
        if not print_records(client.people.list(text), _COLUMNS, as_json, as_csv):
            raise typer.Exit(exit_codes.NO)


@people.command()
def rename(
    person: str,
    new_label: str,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Give a person another label."""
    with connect(url, data_dir, gallery) as client:
        renamed = client.people.update(client.people.find(person).person_id, person=new_label)
    say(f"{person} is now {renamed.person}.")


@people.command()
def merge(
    person: str,
    into: Annotated[str, typer.Option(help="The person who stays.")],
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Give PERSON's faces to another label, and delete PERSON."""
    with connect(url, data_dir, gallery) as client:
        merged, kept = (client.people.find(label) for label in (person, into))
        kept = client.people.merge(merged.person_id, into=kept.person_id)
    say(f"Merged {merged.person} into {kept.person}, who has {counted(kept.faces, 'face')}.")


@people.command()
def suspend(
    person: str,
    undo: Annotated[bool, typer.Option("--undo", help="Let them match again.")] = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Keep a person's faces, but never match them."""
    with connect(url, data_dir, gallery) as client:
        changed = client.people.update(client.people.find(person).person_id, suspended=not undo)
    say(f"{changed.person} {'is suspended' if changed.suspended else 'can match again'}.")


@people.command()
def delete(
    person: str,
    yes: Yes = False,
    gallery: GalleryOption = DEFAULT_GALLERY,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Erase a person and their faces."""
    with connect(url, data_dir, gallery) as client:
        found = client.people.find(person)
        what = f"{found.person} and their {counted(found.faces, 'face')}"
        if not yes:
            typer.confirm(printable(f"Delete {what}?"), abort=True, err=True)
        client.people.delete(found.person_id)
    say(f"Deleted {what}.")
