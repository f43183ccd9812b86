"""Pairs of photos in the format of LFW's pairs.txt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faceodds.datasets.photos import LabelledPhoto
from faceodds.errors import InvalidInputError

_DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class Pair:
    first: LabelledPhoto
    second: LabelledPhoto
    fold: int

    @property
    def same(self) -> bool:
        return self.first.person == self.second.person


def read_pairs(file: Path, photos: Sequence[LabelledPhoto]) -> list[Pair]:
    """Lines are `name 1 2` or `name 1 other 2`, where the numbers end the photos' file names.

    The first line is `folds half`, for folds of twice `half` pairs in a row. If it is a single
    count, the pairs are dealt into ten folds.
    """
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise _refusal(f"Cannot read {file} as UTF-8 text: {error}") from error
    lines = [
        (number, [cell.strip() for cell in line.split("\t" if "\t" in line else None) if cell])
        for number, line in enumerate(map(str.strip, text.splitlines()), 1)
        if line
    ]
    if len(lines) < 3 or len(lines[0][1]) > 2 or not all(map(str.isdecimal, lines[0][1])):
        raise _refusal(f"{file} needs a first line such as '10 300', and then the pairs")
    counts, lines = [int(cell) for cell in lines[0][1]], lines[1:]
    if len(counts) == 1:
        folds = [at % _DEFAULT_FOLDS for at in range(len(lines))]
    elif counts[0] > 1 and len(lines) == 2 * counts[0] * counts[1]:
        folds = [at // (2 * counts[1]) for at in range(len(lines))]
    else:
        raise _refusal(
            f"{file} announces {counts[0]} folds of {2 * counts[1]} pairs and holds "
            f"{len(lines)} pairs; it needs two folds or more, all complete"
        )
    numbered = {
        (photo.person, int(ending[0])): photo
        for photo in photos
        if (ending := re.search(r"\d+$", photo.path.stem))
    }
    return [
        Pair(*_photos_of(cells, numbered, f"{file}, line {number}"), fold)
        for (number, cells), fold in zip(lines, folds, strict=True)
    ]


def _photos_of(
    cells: list[str], numbered: dict[tuple[str, int], LabelledPhoto], where: str
) -> tuple[LabelledPhoto, LabelledPhoto]:
    if len(cells) == 3:
        cells = [*cells[:2], cells[0], cells[2]]
    if len(cells) != 4 or not (cells[1].isdecimal() and cells[3].isdecimal()):
        raise _refusal(f"{where} must be 'name 1 2' or 'name 1 other 2'")
    try:
        return numbered[cells[0], int(cells[1])], numbered[cells[2], int(cells[3])]
    except KeyError as error:
        person, number = error.args[0]
        raise _refusal(f"{where}: {person!r} has no photo numbered {number}") from None


def _refusal(cause: str) -> InvalidInputError:
    return InvalidInputError("invalid_pairs", f"{cause}.")
