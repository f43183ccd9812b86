"""`faceodds enroll`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from mimetypes import guess_type
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.remote import Parallel, in_gallery
from faceodds.cli.text import counted, printable, say, warn
from faceodds.defaults import DEFAULT_PARALLEL, OneFace
from faceodds.errors import FaceoddsError

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.datasets.photos import LabelledPhoto, PhotoSet
    from faceodds.results import Enrollment

Face = Annotated[
    OneFace, typer.Option(help="Which face to take. 'only' refuses a photo of several.")
]
CheckQuality = Annotated[
    bool, typer.Option(help="Refuse a face so poor that it would attract strangers.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Take a face even if it is clearly not that person's.")
]


@dataclass
class Tally:
    """Counts outcomes, and says at once what went wrong with a photo."""

    added: Counter[str] = field(default_factory=Counter)
    already_there: int = 0
    not_used: int = 0
    lookalikes: set[frozenset[str]] = field(default_factory=set)

    def refuse(self, where: str, reason: str) -> None:
        self.not_used += 1
        warn(f"Not enrolled: {where}: {reason}")

    def count(self, where: str, outcome: "Enrollment | FaceoddsError") -> None:
        if isinstance(outcome, FaceoddsError):
            self.refuse(where, outcome.for_command)
        elif not outcome.created:
            self.already_there += 1
        else:
            self.added[outcome.person] += 1
            other = outcome.also_matches
            if other and (pair := frozenset((outcome.person, other.person))) not in self.lookalikes:
                self.lookalikes.add(pair)
                whom = f"{other.person}, who is suspended" if other.suspended else other.person
                warn(f"Note: {where} is enrolled as {outcome.person} but matches {whom}.")

    def finish(self) -> None:
        faces, people = self.added.total(), len(self.added)
        say(
            f"Enrolled {counted(faces, 'face')} of {counted(people, 'person', 'people')}; "
            f"{self.already_there:,} already there; {self.not_used:,} not used."
        )
        if self.not_used:
            has_any = faces or self.already_there
            raise typer.Exit(exit_codes.PARTLY_DONE if has_any else exit_codes.ERROR)


@in_gallery
def enroll(
    client: "Client",
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="Folders of <person>/<photo>, or CSV files with the columns person and path. "
            "With --person: photos, or folders of them."
        ),
    ],
    person: Annotated[
        str | None, typer.Option("--person", "-p", help="Whom all these photos show.")
    ] = None,
    face: Face = "only",
    check_quality: CheckQuality = True,
    force: Force = False,
    unique_face: Annotated[
        bool, typer.Option("--unique-face", help="Refuse a face that is already somebody else.")
    ] = False,
    metadata: Annotated[
        list[str] | None,
        typer.Option(help="A CSV column to store as metadata. Repeat for several."),
    ] = None,
    parallel: Parallel = DEFAULT_PARALLEL,
) -> None:
    """Enroll photos. It is safe to run again: a face that is there is not added twice."""
    from faceodds import Entry
    from faceodds.cli.progress import progress_display
    from faceodds.labels import plain_spaces

    tally = Tally()
    client.galleries.get(client.gallery)  # A wrong key or gallery is told before a long listing.
    listed = _list_photos(sources, person)
    facts = _metadata_by_person(listed.photos, metadata or ())
    for entry in listed.passed_over:
        tally.refuse(entry.where, f"{entry.reason}.")
    # A person's photos side by side share a batch, so that batches seldom wait for each other.
    photos = sorted(listed.photos, key=lambda photo: plain_spaces(photo.person))
    entries = (
        Entry(p.person, p.path, {"eyes": p.eyes, "is_crop": p.is_crop, "metadata": theirs})
        for p in photos
        for theirs in [facts.get(plain_spaces(p.person))]
    )
    outcomes = client.enroll_each(
        entries,
        parallel=parallel,
        face=face,
        check_quality=check_quality,
        force=force,
        unique_face=unique_face,
    )
    with progress_display() as show:
        for done, (photo, outcome) in enumerate(zip(photos, outcomes, strict=True), 1):
            tally.count(str(photo.path), outcome)
            if len(photos) > 1:
                show("Enrolling", done, len(photos))
    tally.finish()


def _metadata_by_person(
    photos: Sequence["LabelledPhoto"], headings: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Gathered over all of a person's lines, since each enrollment replaces their metadata."""
    from faceodds.datasets.manifest import column_name
    from faceodds.labels import plain_spaces

    named = {column_name(heading): heading for heading in headings}
    present = {column for photo in photos for column in photo.columns}
    if missing := [heading for column, heading in named.items() if column not in present]:
        raise typer.BadParameter(printable(f"no CSV file has a further column {missing[0]!r}."))
    if ignored := sorted(present - named.keys()):
        warn(f"Note: ignoring the columns {', '.join(ignored)}. --metadata COLUMN keeps one.")
    facts: dict[str, dict[str, str]] = {}
    for photo in photos:
        for column, heading in named.items():
            person, cell = plain_spaces(photo.person), photo.columns.get(column)
            if cell and facts.setdefault(person, {}).setdefault(heading, cell) != cell:
                warn(f"Note: {photo.person} has more than one {heading}. The first is kept.")
    return facts


def _list_photos(sources: Sequence[Path], person: str | None) -> "PhotoSet":
    from faceodds.datasets.photos import PhotoSet, read_labelled_photos, read_photos_of
    from faceodds.labels import clean_label

    if person is not None:
        return read_photos_of(clean_label(person), sources)
    for source in sources:
        inside = [*source.glob("*")] if source.is_dir() else [source]
        is_flat = not any(map(Path.is_dir, inside))
        if is_flat and any((guess_type(path)[0] or "").startswith("image/") for path in inside):
            raise typer.BadParameter("say whom these photos show, with --person NAME.")
    sets = [read_labelled_photos(source) for source in sources]
    return PhotoSet(
        [photo for found in sets for photo in found.photos],
        [entry for found in sets for entry in found.passed_over],
    )
