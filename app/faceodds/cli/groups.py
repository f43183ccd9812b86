"""`faceodds groups`."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from faceodds.cli import exit_codes
from faceodds.cli.folder_options import Copying, group_sightings, print_sightings, with_copying
from faceodds.cli.references import edit_meant, group_meant, groups_meant, short, sightings_meant
from faceodds.cli.remote import Csv, Json, Yes, check_one_format, in_gallery, print_records
from faceodds.cli.text import (
    as_local_time,
    counted,
    print_csv,
    print_json,
    print_json_list,
    print_table,
    printable,
    say,
    warn,
)

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.records import Record
    from faceodds.sighting_records import Edit, EditedGroup, Group

GroupId = Annotated[str, typer.Argument(help="Its id, as `faceodds groups` lists it, or its name.")]
Members = Annotated[
    list[str], typer.Argument(help="Each is a sighting's id, or its source, or the end of that.")
]

_EDIT_COLUMNS = ("edit_id", "action", "group_id", "size", "person")


class _ListingByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = args and (args[0] == "--help" or not args[0].startswith("-"))
        return super().parse_args(ctx, args if is_named else ["list", *args])


groups = typer.Typer(
    cls=_ListingByDefault, help="List, name and correct the groups of sightings. Alone, it lists."
)


@groups.command("list")
@in_gallery
@with_copying
def list_(
    copying: Copying | None,
    client: "Client",
    unknown: Annotated[
        bool | None, typer.Option("--unknown/--named", help="Only those without a name, or with.")
    ] = None,
    min_size: Annotated[
        int | None,
        typer.Option(help="Leave out smaller groups.", show_default="2, or 1 with a name"),
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """List the groups, largest first. Copies go into a folder for each person or unnamed group."""
    check_one_format(as_json, as_csv)
    every = list(client.groups.list(unknown=unknown))
    if min_size is None:
        found = [group for group in every if group.size > 1 or group.person]
    else:
        found = [group for group in every if group.size >= min_size]
    rows = (
        (
            group.group_id if as_csv else short(group.group_id),
            group.size,
            group.person,
            *(one.source for one in group.sightings[:1]),
        )
        for group in found
    )
    if as_json:
        print_json_list(group.model_dump(mode="json") for group in found)
    elif as_csv:
        print_csv(("group_id", "size", "person", "first_source"), rows)
    else:
        print_table(("Group", "Size", "Person", "First seen in"), rows)
    if min_size is None and (lone := len(every) - len(found)):
        warn(f"Left out: {counted(lone, 'unnamed group')} of one sighting. --min-size 1 lists all.")
    if copying:
        copying.run(client, _sources_by_folder(client, found))


@groups.command()
@in_gallery
@with_copying
def show(
    copying: Copying | None,
    client: "Client",
    group: GroupId,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """List a group's sightings, in the order seen. A name stands for all that person's groups."""
    each = (client.sightings.list(group_id=one.group_id) for one in groups_meant(client, group))
    found = list(heapq.merge(*each, key=lambda seen: seen.seen_at))
    print_sightings(found, as_json, as_csv)
    if copying:
        copying.run(client, {"": list(dict.fromkeys(seen.source for seen in found))})


@groups.command()
@in_gallery
def name(
    client: "Client",
    group: GroupId,
    person: Annotated[str, typer.Argument(help="A label. A new one makes a new person.")],
    force: Annotated[
        bool, typer.Option("--force", help="Name it even if it is clearly not that person.")
    ] = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Name a group, and enroll a few of its faces."""
    check_one_format(as_json, as_csv)
    edit = client.groups.name(group_meant(client, group).group_id, person, force=force)
    _report(edit, as_json, as_csv)
    if edit.also_matches:
        warn(f"Note: the group also matches {edit.also_matches.person}.")


@groups.command()
@in_gallery
def unname(client: "Client", group: GroupId, as_json: Json = False, as_csv: Csv = False) -> None:
    """Say that a group is not that person. The faces enrolled from it are deleted."""
    check_one_format(as_json, as_csv)
    _report(client.groups.unname(group_meant(client, group).group_id), as_json, as_csv)


@groups.command()
@in_gallery
def merge(
    client: "Client",
    group: GroupId,
    into: Annotated[str, typer.Option(help="The group that stays.")],
    force: Annotated[
        bool, typer.Option("--force", help="Merge them even if they are clearly two people.")
    ] = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Move GROUP's sightings to another group."""
    check_one_format(as_json, as_csv)
    merged, kept = (group_meant(client, text).group_id for text in (group, into))
    _report(client.groups.merge(merged, into=kept, force=force), as_json, as_csv)


@groups.command()
@in_gallery
def split(
    client: "Client", group: GroupId, sightings: Members, as_json: Json = False, as_csv: Csv = False
) -> None:
    """Make a new group of some of a group's sightings."""
    check_one_format(as_json, as_csv)
    group = group_meant(client, group).group_id
    _report(client.groups.split(group, sightings_meant(client, group, sightings)), as_json, as_csv)


@groups.command()
@in_gallery
def reject(
    client: "Client", group: GroupId, sightings: Members, as_json: Json = False, as_csv: Csv = False
) -> None:
    """Say that some sightings are not this person. No grouping puts them back."""
    check_one_format(as_json, as_csv)
    group = group_meant(client, group).group_id
    _report(client.groups.reject(group, sightings_meant(client, group, sightings)), as_json, as_csv)


@groups.command()
@in_gallery
def undo(
    client: "Client",
    edit: Annotated[str | None, typer.Argument(help="Its id.", show_default="the latest")] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Undo a naming, a merge, a split or a rejection."""
    check_one_format(as_json, as_csv)
    meant = next(client.edits.list(), None) if edit is None else edit_meant(client, edit)
    if meant is None:
        warn("There is nothing to undo.")
        raise typer.Exit(exit_codes.NO)
    client.edits.undo(meant.edit_id)
    if not _print_if_asked(meant, _EDIT_COLUMNS, as_json, as_csv):
        group = f"the group {short(meant.group_id)}" if meant.group_id else "an erased group"
        say(f"Undid `{meant.action}` on {group}, which had {_contents(meant)}.")


@groups.command()
@in_gallery
def edits(client: "Client", as_json: Json = False, as_csv: Csv = False) -> None:
    """List the edits that can be undone, newest first."""
    if as_json or as_csv:
        print_records(client.edits.list(), (*_EDIT_COLUMNS, "created_at"), as_json, as_csv)
        return
    rows = (
        (
            short(one.edit_id),
            as_local_time(one.created_at),
            one.action,
            short(one.group_id),
            one.size,
            one.person,
        )
        for one in client.edits.list()
    )
    print_table(("Edit", "Made at", "Action", "Group", "Size", "Person"), rows)


@groups.command()
@in_gallery
def update(client: "Client", as_json: Json = False, as_csv: Csv = False) -> None:
    """Group the sightings that are in no group, and name those of people enrolled since."""
    from faceodds.cli.progress import progress_display

    check_one_format(as_json, as_csv)
    with progress_display() as progress:
        done = group_sightings(client, progress)
    _print_if_asked(done, ("grouping_id", "grouped", "new_groups"), as_json, as_csv)


@groups.command()
@in_gallery
def erase(
    client: "Client", group: GroupId, yes: Yes = False, as_json: Json = False, as_csv: Csv = False
) -> None:
    """Erase a group's sightings, for good. The files, and faces enrolled from it, stay."""
    check_one_format(as_json, as_csv)
    found = group_meant(client, group)
    if not yes:
        typer.confirm(printable(f"Erase {_contents(found)}?"), abort=True, err=True)
    erasure = client.sightings.erase(group_id=found.group_id)
    if not _print_if_asked(erasure, ("erased",), as_json, as_csv):
        say(f"Erased {counted(erasure.erased, 'sighting')}.")


def _print_if_asked(record: "Record", columns: Sequence[str], as_json: bool, as_csv: bool) -> bool:
    if as_json:
        print_json(record.model_dump(mode="json"))
    elif as_csv:
        print_records([record], columns, as_json, as_csv)
    return as_json or as_csv


def _contents(group: "Group | Edit") -> str:
    return f"{counted(group.size, 'sighting')} of {group.person or 'somebody unknown'}"


def _report(edit: "EditedGroup", as_json: bool, as_csv: bool) -> None:
    columns = (*_EDIT_COLUMNS, "faces_enrolled", "faces_deleted")
    if not _print_if_asked(edit, columns, as_json, as_csv):
        say(f"The group {short(edit.group_id)} has {_contents(edit)}.")
        for verb, faces in (("Enrolled", edit.faces_enrolled), ("Deleted", edit.faces_deleted)):
            if faces:
                say(f"{verb} {counted(faces, 'face')}.")


def _sources_by_folder(client: "Client", found: Sequence["Group"]) -> dict[str, list[str]]:
    from faceodds.folders.copies import folder_names

    names = folder_names({group.person_id or group.group_id: group.person for group in found})
    folders = {group.group_id: names[group.person_id or group.group_id] for group in found}
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for seen in client.sightings.list(grouped=True):
        if seen.group_id in folders:
            sources[folders[seen.group_id]][seen.source] = None
    return {folder: list(some) for folder, some in sources.items()}
