"""Tables, CSV and JSON in which labels and file names stay text."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import typer

Cell = str | int | float | None

# Control codes, line breaks, marks that reorder what follows, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Where semicolons part the columns, a spreadsheet starts a new cell after one, quoted or not.
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[-+=@\uff0b\uff0d\uff1d\uff20])')

REASONS = {
    "not_alike": "not alike enough",
    "shared_traits": "cannot tell: faces this young, covered or poorly taken all look alike",
    "poor_quality": "too poor to judge",
    "suspended": "the person is suspended",
    "empty_gallery": "nobody is enrolled",
    "different_people": "the frames may show more than one person",
}


def printable(text: str) -> str:
    """With whatever a terminal would obey written out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    typer.echo(printable(text))


def warn(text: str) -> None:
    # Through sys.stderr, which a progress bar takes over so as to stay below such lines.
    print(printable(text), file=sys.stderr)


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def as_local_time(time: datetime) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M")


def as_chance(probability: float) -> str:
    """Never rounded to a certainty."""
    if not 0.001 <= probability <= 0.999:
        return ">99.9%" if probability > 0.5 else "<0.1%"
    return f"{probability:.1%}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """One line a row, never cut or wrapped. Rich's own tables take minutes over 100,000 rows."""
    from rich.cells import cell_len

    lines = [list(header)]
    lines += ([printable("" if cell is None else str(cell)) for cell in row] for row in rows)
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        text = "  ".join(cells).rstrip()
        typer.echo(text if number else typer.style(text, bold=True))


def print_markdown(text: str) -> None:
    """Only for our own text."""
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(
        [_FORMULA_START.sub(r"\1'", printable(c)) if isinstance(c, str) else c for c in row]
        for row in rows
    )


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_json_list(values: Iterable[Any]) -> None:
    """One line an item, written as they come."""
    opening = "["
    for value in values:
        print(opening, json.dumps(value), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")
