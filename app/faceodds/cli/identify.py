"""`faceodds identify`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faceodds.cli import exit_codes
from faceodds.cli.remote import Csv, Json, MaxRate, Measure, Parallel, check_one_format, in_gallery
from faceodds.cli.text import (
    REASONS,
    Cell,
    as_chance,
    print_csv,
    print_json_list,
    print_table,
    warn,
)
from faceodds.defaults import DEFAULT_CANDIDATES, DEFAULT_MEASURE, DEFAULT_PARALLEL, SomeFaces
from faceodds.errors import FaceoddsError

if TYPE_CHECKING:
    from faceodds import Client
    from faceodds.results import Identification

Answer = tuple[Path, "Identification | FaceoddsError"]

_COLUMNS = (
    *("photo", "outcome", "person", "person_id", "probability", "false_match_rate"),
    *("x", "y", "width", "height", "note", "reason"),
)
# Faults of the command, which every photo would repeat.
_NOT_THE_PHOTOS = ("invalid_field", "unknown_measure")
_PHOTOS_WORTH_PROGRESS = 100


@in_gallery
def identify(
    client: "Client",
    photos: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    as_json: Json = False,
    as_csv: Csv = False,
    draw: Annotated[
        Path | None, typer.Option(help="A folder for copies with boxes and names drawn in.")
    ] = None,
    face: Annotated[SomeFaces, typer.Option(help="Which faces to look up.")] = "all",
    min_face_size: Annotated[int, typer.Option(help="Pass over smaller faces, in pixels.")] = 0,
    limit: Annotated[
        int, typer.Option(help="Candidates for each face, in --json.")
    ] = DEFAULT_CANDIDATES,
    measure: Measure = DEFAULT_MEASURE,
    max_false_match_rate: MaxRate = None,
    parallel: Parallel = DEFAULT_PARALLEL,
) -> None:
    """Say who is in photos. The exit status is 1 if nobody is known."""
    from faceodds.datasets.photos import read_photos_of

    check_one_format(as_json, as_csv)
    seen: Counter[str] = Counter()
    client.galleries.get(client.gallery)
    listed = read_photos_of("", photos)
    for entry in listed.passed_over:
        warn(f"Not used: {entry.where}: {entry.reason}.")
        seen["failed"] += 1
    paths = [photo.path for photo in listed.photos]
    outcomes = client.identify_each(
        paths,
        parallel=parallel,
        face=face,
        min_face_size=min_face_size,
        limit=limit if as_json else 1,
        measure=measure,
        max_false_match_rate=max_false_match_rate,
    )
    answers = _counted(zip(paths, outcomes, strict=True), seen)
    if draw and paths:
        answers = _drawn(answers, paths, draw)
    if as_json:
        print_json_list(map(_as_json, answers))
    elif as_csv:
        print_csv(_COLUMNS, ([row.get(name) for name in _COLUMNS] for row in _rows(answers)))
    else:
        header = ("Photo", "Person", "Probability", "False-match rate", "Box", "Note")
        print_table(header, map(_for_reading, _rows(_with_progress(answers, len(paths)))))
    if seen["failed"]:
        raise typer.Exit(exit_codes.PARTLY_DONE if seen["answered"] else exit_codes.ERROR)
    if not seen["matches"]:
        raise typer.Exit(exit_codes.NO)


def _counted(answers: Iterable[Answer], seen: Counter[str]) -> Iterator[Answer]:
    for path, outcome in answers:
        if not isinstance(outcome, FaceoddsError):
            seen["answered"] += 1
            seen["matches"] += sum(face.match is not None for face in outcome.faces)
        elif outcome.code in _NOT_THE_PHOTOS:
            raise outcome
        else:
            seen["failed"] += 1
            warn(f"Not used: {path}: {outcome.detail}")
        yield path, outcome


def _drawn(answers: Iterable[Answer], paths: list[Path], folder: Path) -> Iterator[Answer]:
    """The copies keep the photos' folders apart, and have names that no photo is likely to have."""
    from faceodds.cli.draw import draw_faces

    root = os.path.commonpath([path.parent.resolve() for path in paths])
    for path, outcome in answers:
        if not isinstance(outcome, FaceoddsError):
            name = f"{path.name.removesuffix('.jpg')}.identified.jpg"
            draw_faces(path, outcome.faces, folder / path.parent.resolve().relative_to(root) / name)
        yield path, outcome


def _with_progress(answers: Iterable[Answer], total: int) -> Iterator[Answer]:
    from faceodds.cli.progress import progress_display

    with progress_display() as show:
        for done, answer in enumerate(answers, 1):
            if total >= _PHOTOS_WORTH_PROGRESS:
                show("Identifying", done, total)
            yield answer


def _as_json(answer: Answer) -> dict[str, Any]:
    path, outcome = answer
    if isinstance(outcome, FaceoddsError):
        return {"photo": str(path), "problem": {"code": outcome.code, "detail": outcome.detail}}
    return {"photo": str(path), **outcome.model_dump(mode="json")}


def _rows(answers: Iterable[Answer]) -> Iterator[dict[str, Any]]:
    """One for each face. Only a match is named: the nearest person to a stranger is not."""
    for path, outcome in answers:
        photo = {"photo": str(path)}
        if isinstance(outcome, FaceoddsError):
            yield photo | {"outcome": "error", "note": outcome.code}
            continue
        notes = ["first_frame_only"] if outcome.first_frame_only else []
        if not outcome.faces:
            yield photo | {"outcome": "no_face", "note": " ".join(notes)}
        for face in outcome.faces:
            yield {
                **photo,
                "outcome": "match" if face.match else "unknown",
                **(vars(face.match) if face.match else {}),
                **(vars(face.box) if face.box else {}),
                "note": " ".join([*(face.quality.reasons if face.quality else ()), *notes]),
                "reason": face.reason,
            }


def _for_reading(row: dict[str, Any]) -> list[Cell]:
    matched = row["outcome"] == "match"
    return [
        row["photo"],
        row["person"] if matched else f"({row['outcome'].replace('_', ' ')})",
        as_chance(row["probability"]) if matched else None,
        f"{row['false_match_rate']:.1e}" if matched else None,
        "{width}x{height} at {x},{y}".format_map(row) if "x" in row else None,
        "; ".join(filter(None, (REASONS.get(row.get("reason") or ""), row.get("note")))),
    ]
