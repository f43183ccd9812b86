"""What the commands on folders of unlabelled photos have in common."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.options import providing
from faceodds.cli.references import short
from faceodds.cli.remote import print_records
from faceodds.cli.text import as_local_time, counted, print_table, warn
from faceodds.errors import InvalidInputError, SetupError, os_errors_as

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.folders.filing import Filing
    from faceodds.folders.ledger import Ledger
    from faceodds.process.progress import OnProgress
    from faceodds.sighting_records import Grouping, Sighting

ScannedAs = Annotated[
    str | None,
    typer.Option(
        "--as",
        help="What the sources of the folder's photos start with.",
        show_default="its path, or the one that it had when it was first scanned",
    ),
]
FollowLinks = Annotated[
    bool, typer.Option("--follow-links", help="Also read links to files outside the folder.")
]
FromFolder = Annotated[
    Path | None, typer.Option("--from", help="The scanned folder. Nothing outside it is read.")
]
CopyTo = Annotated[Path | None, typer.Option(help="A folder for copies of the photos.")]
LinkTo = Annotated[Path | None, typer.Option(help="A folder for symbolic links to the photos.")]

_COLUMNS = ("source", "seen_at", "person", "sighting_id", "group_id")


def locate(
    client: "Client",
    folder: Path,
    ledger: "Ledger",
    show: "OnProgress",
    scanned_as: str | None,
    *,
    follow_links: bool,
    to_prune: bool = False,
) -> tuple["Filing", str]:
    """The folder's photos beside what the gallery has, and the root of their sources."""
    from faceodds.folders.filing import Filing, held_by_source
    from faceodds.folders.tree import as_root, as_text, read_tree

    show("Listing the photos", 0, None)
    tree = read_tree(folder, follow_links=follow_links)
    if not tree.photos:
        advice = " For links to files elsewhere, add --follow-links." if tree.links else ""
        raise InvalidInputError("no_photos", f"{folder} holds no photos.{advice}")
    filing = Filing(tree, held_by_source(client.sightings.list()), ledger)
    if scanned_as:
        return filing, as_root(as_text(Path(scanned_as)))
    root = filing.root(to_prune=to_prune)
    if root != tree.root:
        warn(f"Note: this folder was first scanned as {root}, and its sources keep that path.")
    return filing, root


def group_sightings(client: "Client", show: "OnProgress") -> "Grouping":
    grouping_id = client.groupings.start().grouping_id
    done = client.groupings.wait(
        grouping_id, lambda share: show("Grouping (%)", int(100 * share), 100)
    )
    show("Grouping (%)", 100, 100)
    grouped, new = counted(done.grouped or 0, "sighting"), done.new_groups or 0
    warn(f"Grouped {grouped}; {counted(new, 'new group')}.")
    return done


def print_sightings(sightings: Iterable["Sighting"], as_json: bool, as_csv: bool) -> None:
    if as_json or as_csv:
        print_records(sightings, _COLUMNS, as_json, as_csv)
        return
    rows = (
        (
            short(one.sighting_id),
            short(one.group_id),
            as_local_time(one.seen_at),
            one.person,
            one.source,
        )
        for one in sightings
    )
    print_table(("Sighting", "Group", "Seen at", "Person", "Source"), rows)


@dataclass(frozen=True)
class Copying:
    folder: Path
    target: Path
    link: bool
    scanned_as: str | None
    follow_links: bool

    def run(self, client: "Client", sources: Mapping[str, Sequence[str]]) -> None:
        """`sources` are listed under the name of their subfolder, which may be empty."""
        from faceodds.cli.progress import progress_display
        from faceodds.folders.copies import put_photo, subfolder
        from faceodds.process.progress import counting

        total, placed = sum(map(len, sources.values())), 0
        with progress_display() as show:
            files = self._files_by_source(client, show)
            with os_errors_as(SetupError, "cannot_write", f"Cannot write {self.target}"):
                self.target.mkdir(parents=True, exist_ok=True)
            advance = counting(show, "Linking" if self.link else "Copying", total)
            for name, source in ((name, one) for name, some in sources.items() for one in some):
                advance(1)
                if source not in files:
                    warn(f"Left out: {source}: it is no photo below {self.folder}.")
                    continue
                try:
                    folder = subfolder(self.target, name) if name else self.target
                    put_photo(files[source], folder, link=self.link)
                    placed += 1
                except OSError as error:
                    warn(f"Left out: {source}: {error.filename or self.target}: {error.strerror}.")
        warn(f"{self.target} has {placed:,} of the {counted(total, 'photo')}.")
        if not self.link and self.target.resolve().is_relative_to(self.folder.resolve()):
            warn(f"Note: move it out of {self.folder}, or the next scan adds the copies too.")
        if placed < total:
            raise typer.Exit(exit_codes.PARTLY_DONE if placed else exit_codes.ERROR)

    def _files_by_source(self, client: "Client", show: "OnProgress") -> dict[str, Path]:
        """A source is only ever looked up here, never opened as a path."""
        from faceodds.folders.ledger import open_ledger

        with open_ledger(client.galleries.get(client.gallery)) as ledger:
            filing, root = locate(
                client, self.folder, ledger, show, self.scanned_as, follow_links=self.follow_links
            )
        photos = filing.tree.photos
        # A program that adds sightings itself may give the names alone.
        return photos | {root + name: path for name, path in photos.items()}


@providing
@contextmanager
def with_copying(
    copy_to: CopyTo = None,
    link_to: LinkTo = None,
    folder: FromFolder = None,
    scanned_as: ScannedAs = None,
    follow_links: FollowLinks = False,
) -> Iterator[Copying | None]:
    target = copy_to or link_to
    if (copy_to and link_to) or (target is None) != (folder is None):
        raise typer.BadParameter("give --from FOLDER together with --copy-to or --link-to.")
    if folder is None or target is None:
        yield None
    else:
        yield Copying(folder, target, bool(link_to), scanned_as, follow_links)
