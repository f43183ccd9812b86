"""What the commands that work on the store itself have in common."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings, providing
from faceodds.cli.text import counted, say

if TYPE_CHECKING:
    from faceodds.archive.parts import GalleryPart
    from faceodds.archive.unmovable import Unmovable
    from faceodds.settings import Settings
    from faceodds.store.database import Database

NewArchive = Annotated[Path, typer.Argument(help="The file to write. Only its owner can read it.")]
ReplaceArchive = Annotated[bool, typer.Option("--replace", help="Write over an older such file.")]
DropUnmovable = Annotated[
    bool,
    typer.Option(
        "--drop-unmovable", help="Give up faces and sightings that cannot be encoded anew."
    ),
]


def existing_store(settings: "Settings") -> closing["Database"]:
    """A mistyped place is an error, not an empty store."""
    from faceodds.store.database import open_database

    return closing(open_database(settings, create=False))


@providing
def on_store(data_dir: DataDir = None, database_url: DatabaseUrl = None) -> closing["Database"]:
    return existing_store(load_settings(data_dir=data_dir, database_url=database_url))


@contextmanager
def store_made_if_need_be(settings: "Settings") -> Iterator["Database"]:
    from faceodds.store.database import open_database

    with closing(open_database(settings)) as database:
        if database.is_new:
            typer.echo(f"There was no store at {database.place}, so one was made.", err=True)
        yield database


@contextmanager
def naming_what_cannot_move() -> Iterator[None]:
    from faceodds.archive.unmovable import UnmovableError

    try:
        yield
    except UnmovableError as error:
        name_unmovable("Cannot move", error.unmovable)
        raise


def name_unmovable(verb: str, unmovable: "Unmovable") -> None:
    for face in unmovable.faces:
        say(f"{verb} the face {face.face_id} of {face.person} in {face.gallery}: {face.reason}.")
    for seen in unmovable.first_sightings:
        where = f"from {seen.source} in {seen.gallery}"
        say(f"{verb} the sighting {seen.sighting_id} {where}: {seen.reason}.")
    if more := unmovable.sightings - len(unmovable.first_sightings):
        say(f"{verb} {counted(more, 'more sighting')}.")


def size_of(galleries: Sequence["GalleryPart"], less: "Unmovable | None" = None) -> str:
    faces = sum(gallery.faces for gallery in galleries) - (len(less.faces) if less else 0)
    sightings = sum(gallery.sightings for gallery in galleries) - (less.sightings if less else 0)
    people = sum(gallery.people for gallery in galleries)
    enrolled = f"{counted(faces, 'face')} of {counted(people, 'person', 'people')}"
    return f"{enrolled} and {counted(sightings, 'sighting')}" if sightings else enrolled
