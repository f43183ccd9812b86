"""`faceodds scan`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.folder_options import FollowLinks, ScannedAs, group_sightings, locate
from faceodds.cli.remote import Csv, Json, Parallel, check_one_format, in_gallery
from faceodds.cli.text import counted, print_csv, print_json_list, say, warn
from faceodds.defaults import DEFAULT_GALLERY, DEFAULT_PARALLEL

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.folders.outcome import Outcome, State
    from faceodds.folders.scan import Scan
    from faceodds.folders.tree import Tree
    from faceodds.process.progress import OnProgress

# So that a thousand do not push the damaged files off the screen. --csv has them all.
_FILES_NAMED = 20
_RARER_OUTCOMES: "dict[State, str]" = {
    "changed": "changed",
    "moved": "moved",
    "erased": "left out since they were erased",
    "gone": "gone",
    "pruned": "pruned",
}


@in_gallery
def scan(
    client: "Client",
    folder: Annotated[Path, typer.Argument(help="It is only read.")],
    prune: Annotated[
        bool, typer.Option("--prune", help="Erase the sightings of files that are gone.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Send every file. Faces that were erased come back.")
    ] = False,
    scanned_as: ScannedAs = None,
    follow_links: FollowLinks = False,
    min_face_size: Annotated[
        int, typer.Option(min=0, max=100_000, help="Pass over smaller faces, in pixels.")
    ] = 0,
    group: Annotated[bool, typer.Option(help="Group the sightings afterwards.")] = True,
    as_json: Json = False,
    as_csv: Csv = False,
    parallel: Parallel = DEFAULT_PARALLEL,
) -> None:
    """Keep the faces of a folder's photos as sightings, and group them. Run it again to resume."""
    from faceodds.cli.progress import progress_display
    from faceodds.folders.ledger import open_ledger
    from faceodds.folders.outcome import Outcome
    from faceodds.folders.scan import Scan

    check_one_format(as_json, as_csv)
    gallery = client.galleries.get(client.gallery)
    with open_ledger(gallery) as ledger, progress_display() as show:
        filing, root = locate(
            client, folder, ledger, show, scanned_as, follow_links=follow_links, to_prune=prune
        )
        tree, held = filing.tree, filing.held
        ledger.add_folder(tree.root)
        _note_what_is_left_out(tree)
        job = Scan(client, tree, root, held, ledger, client.model().encoder, min_face_size, again)
        outcomes = []
        for outcome in _outcomes(job, show, parallel, prune=prune):
            outcomes.append(outcome)
            if outcome.outcome == "failed":
                warn(f"Not used: {outcome.source}: {outcome.note}")
        is_new = any(outcome.outcome in ("added", "changed") for outcome in outcomes)
        newest = max((one.added_at for one in held.values()), default=None)
        if group and (is_new or _awaits_grouping(client, newest)):
            group_sightings(client, show)
    outcomes.sort(key=lambda outcome: outcome.source)
    if as_json:
        print_json_list(outcome._asdict() for outcome in outcomes)
    elif as_csv:
        print_csv(Outcome._fields, outcomes)
    _sum_up(outcomes, is_result=not (as_json or as_csv))
    if is_new:
        _suggest_next_step(gallery.name, is_grouped=group)
    files = Counter(outcome.outcome for outcome in outcomes)
    if files["failed"]:
        has_any = files.total() > files["failed"] + files["gone"] + files["pruned"]
        raise typer.Exit(exit_codes.PARTLY_DONE if has_any else exit_codes.ERROR)


def _outcomes(
    job: "Scan", show: "OnProgress", parallel: int, *, prune: bool
) -> Iterator["Outcome"]:
    from faceodds.folders.outcome import Outcome

    for entry in job.tree.unreadable:
        yield Outcome(entry.where, "failed", note=f"{entry.reason.capitalize()}.")
    settled, due = job.sort_out()
    yield from settled
    known = set()
    for outcome in job.follow_moves(due, show):
        known.add(outcome.source)
        yield outcome
    due = [name for name in due if job.root + name not in known]
    gone = job.gone()  # Now, since the drive may be unplugged during the hours to come.
    job.tree.check_still_there()
    for done, outcome in enumerate(job.send(due, parallel), 1):
        show("Scanning", done, len(due))
        yield outcome
    for done, outcome in enumerate(gone, 1):
        if prune:
            show("Pruning", done, len(gone))
        yield job.prune(outcome) if prune else outcome


def _awaits_grouping(client: "Client", added_at: datetime | None) -> bool:
    """As after a scan that was stopped."""
    if added_at is None:
        return False
    groupings = client.groupings.list()
    return not any(one.state == "done" and one.created_at > added_at for one in groupings)


def _note_what_is_left_out(tree: "Tree") -> None:
    if tree.other_files:
        kinds = tree.other_files.most_common(_FILES_NAMED)
        listed = ", ".join(f"{count:,} {suffix or 'with no suffix'}" for suffix, count in kinds)
        warn(f"Note: leaving out files that are not photos: {listed}.")
    _name_some("Link not followed", tree.links)


def _sum_up(outcomes: Sequence["Outcome"], *, is_result: bool) -> None:
    files = Counter(outcome.outcome for outcome in outcomes)
    faces = sum(one.faces for one in outcomes if one.outcome in ("added", "changed"))
    _name_some("Gone", [one.source for one in outcomes if one.outcome == "gone"])
    if files["gone"]:
        warn("Their sightings stay. --prune erases them.")
    counts = {
        "already there": files["unchanged"],
        "with no face": files["no_face"],
        "not used": files["failed"],
        **{words: files[state] for state, words in _RARER_OUTCOMES.items() if files[state]},
    }
    photos = counted(files["added"] + files["changed"], "photo")
    rest = "; ".join(f"{count:,} {words}" for words, count in counts.items())
    (say if is_result else warn)(f"Added {counted(faces, 'sighting')} from {photos}; {rest}.")


def _suggest_next_step(gallery: str, *, is_grouped: bool) -> None:
    where = "" if gallery == DEFAULT_GALLERY else f" --gallery {gallery}"
    first = (
        f"`faceodds groups{where}` lists"
        if is_grouped
        else f"`faceodds groups update{where}` groups"
    )
    warn(f"Next: {first} the people, and `faceodds find PHOTO{where}` finds one.")


def _name_some(what: str, files: Sequence[str | Path]) -> None:
    for file in files[:_FILES_NAMED]:
        warn(f"{what}: {file}")
    if len(files) > _FILES_NAMED:
        warn(f"{what}: {len(files) - _FILES_NAMED:,} more")
