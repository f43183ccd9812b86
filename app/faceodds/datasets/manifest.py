"""The rows of a CSV manifest, as people and spreadsheets save one."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from faceodds.errors import InvalidInputError

Eyes = tuple[tuple[float, float], tuple[float, float]]

_EYE_COLUMNS = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_COLUMNS = ("person", "path", "crop", *_EYE_COLUMNS)
# In order of preference, for a header that lacks the column's own name.
_OTHER_NAMES = {"person": ("label", "name"), "path": ("image", "photo", "file", "filename")}
_YES = frozenset({"1", "1.0", "true", "t", "yes", "y", "x"})
_NO = frozenset({"", "0", "0.0", "false", "f", "no", "n"})


@dataclass(frozen=True)
class Row:
    line: int
    person: str
    path: str
    eyes: Eyes | None
    is_crop: bool
    columns: dict[str, str]  # the cells of the further columns, by `column_name`


def read_manifest(manifest: Path) -> list[Row]:
    try:
        text = manifest.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _refusal(manifest, 'this is not UTF-8 text; save it as "CSV UTF-8"') from error
    for delimiter in ",;\t|":
        lines = _lines(manifest, text, delimiter)
        for _, header in lines:
            if columns := _columns(manifest, header):
                return [
                    _row(f"{manifest}, line {line}", line, cells, columns, delimiter)
                    for line, cells in lines
                    if any(cells) and cells != header
                ]
    raise _refusal(manifest, "no header line names the columns person and path")


def column_name(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def _lines(manifest: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise _refusal(f"{manifest}, line {reader.line_num}", str(error)) from error


def _columns(manifest: Path, header: list[str]) -> dict[str, int]:
    """Where each column is, ours and any others; nothing if this line is not the header."""
    names = [column_name(cell) for cell in header]
    columns = {}
    for column in _COLUMNS:
        found = [name for name in (column, *_OTHER_NAMES.get(column, ())) if name in names]
        if found:
            columns[column] = names.index(found[0])
    if not columns.keys() >= {"person", "path"}:
        return {}
    for column, at in columns.items():
        if names.count(names[at]) > 1:
            raise _refusal(manifest, f"two columns are named {column}")
    further = {name: at for at, name in enumerate(names) if name and at not in columns.values()}
    return further | columns


def _row(where: str, line: int, cells: list[str], columns: dict[str, int], delimiter: str) -> Row:
    values = dict.fromkeys((*_COLUMNS, *columns), "") | {
        column: cells[at] for column, at in columns.items() if at < len(cells)
    }
    if "\n" in values["person"] + values["path"]:
        raise _refusal(where, "the person or path has a line break, as when a quote is left open")
    if values["crop"].lower() not in _YES | _NO:
        raise _refusal(where, f"crop must be yes, no or empty, not {values['crop']!r}")
    eyes = None
    if any(values[column] for column in _EYE_COLUMNS):
        x1, y1, x2, y2 = (_pixels(where, name, values[name], delimiter) for name in _EYE_COLUMNS)
        eyes = (x1, y1), (x2, y2)
    further = {name: cell for name, cell in values.items() if name not in _COLUMNS}
    return Row(
        line, values["person"], values["path"], eyes, values["crop"].lower() in _YES, further
    )


def _pixels(where: str, column: str, text: str, delimiter: str) -> float:
    # Only beside commas as delimiters is a point sure to be a decimal point.
    grouping = "," if delimiter == "," else ",."
    if re.fullmatch(rf"[1-9]\d?[{grouping}]\d{{3}}", text):
        raise _refusal(where, f"{column} {text!r} may or may not be thousands; write whole pixels")
    if not re.fullmatch(r"\+?\d+([.,]\d*)?([eE][-+]?\d\d?)?", text):
        raise _refusal(where, f"{column} must be a number of pixels, not {text!r}")
    return float(text.replace(",", "."))


def _refusal(where: Path | str, cause: str) -> InvalidInputError:
    return InvalidInputError("invalid_manifest", f"{where}: {cause}.")
