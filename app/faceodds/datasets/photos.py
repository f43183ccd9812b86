"""Labelled photos, from a folder tree or a CSV manifest. No photo is opened here."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from faceodds.datasets.manifest import Eyes, read_manifest
from faceodds.errors import InvalidInputError

# What file managers, archivers and network drives leave among photos, besides hidden files.
_CLUTTER = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "$recycle.bin"}
    | {"system volume information", "lost+found"}
)


@dataclass(frozen=True)
class LabelledPhoto:
    person: str
    path: Path
    eyes: Eyes | None = None
    is_crop: bool = False
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class PassedOver:
    """`where` is a path, or a manifest's line."""

    where: str
    reason: str


@dataclass(frozen=True)
class PhotoSet:
    photos: list[LabelledPhoto]
    passed_over: list[PassedOver]


def read_labelled_photos(source: Path) -> PhotoSet:
    """`source` is a folder of `<person>/<photo>`, or a manifest. The order is always the same."""
    found = _gathered(_from_tree(source) if source.is_dir() else _from_manifest(source))
    if not found.photos:
        cause = "Give a folder of <person>/<photo>, or a CSV file with columns person and path."
        for first in found.passed_over[:1]:
            cause = f"{first.where}: {first.reason}. {cause}"
        raise InvalidInputError("no_photos", f"No labelled photos in {source}. {cause}")
    return found


def read_photos_of(person: str, paths: Sequence[Path]) -> PhotoSet:
    """`paths` are photos, which stay in the order given, and folders of them."""
    return _gathered(entry for path in paths for entry in _from_path(path, person))


def _gathered(found: Iterable[LabelledPhoto | PassedOver]) -> PhotoSet:
    try:
        entries = list(found)
    except OSError as error:
        detail = f"Cannot read {error.filename}: {error.strerror}."
        raise InvalidInputError("unreadable_source", detail) from error
    return PhotoSet(
        [entry for entry in entries if isinstance(entry, LabelledPhoto)],
        [entry for entry in entries if isinstance(entry, PassedOver)],
    )


def _from_path(path: Path, person: str) -> list[LabelledPhoto | PassedOver]:
    if not path.is_dir():
        return [LabelledPhoto(person, path)]
    return list(_from_folder(path, person)) or [PassedOver(str(path), "the folder holds no photos")]


def _from_tree(root: Path) -> Iterator[LabelledPhoto | PassedOver]:
    for folder in _entries(root):
        if not folder.is_dir():
            yield PassedOver(str(folder), "it is not in a person's folder")
        else:
            yield from _from_path(folder, _label(folder.name))


def _from_folder(folder: Path, person: str) -> Iterator[LabelledPhoto | PassedOver]:
    if not os.access(folder, os.R_OK | os.X_OK):
        yield PassedOver(str(folder), "the folder may not be read")
        return
    for path in _entries(folder):
        # os.path answers False for a link to a forbidden place, where pathlib raises.
        if os.path.isfile(path):  # noqa: PTH113
            yield LabelledPhoto(person, path)
        elif not path.is_symlink() and path.is_dir():
            yield from _from_folder(path, person)
        else:
            yield PassedOver(str(path), "it is neither a file nor a link to one")


def _entries(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith(".") and path.name.lower() not in _CLUTTER
    )


def _from_manifest(manifest: Path) -> Iterator[LabelledPhoto | PassedOver]:
    seen: set[LabelledPhoto] = set()
    for row in read_manifest(manifest):
        where = f"{manifest}, line {row.line}"
        path = _find_file(manifest.parent, row.path)
        label = _label(row.person)
        if not label:
            yield PassedOver(where, "it names no person")
        elif path is None:
            yield PassedOver(where, f"there is no file {row.path!r}")
        elif (photo := LabelledPhoto(label, path, row.eyes, row.is_crop, row.columns)) in seen:
            yield PassedOver(where, "it repeats an earlier line")
        else:
            seen.add(photo)
            yield photo


def _find_file(folder: Path, written: str) -> Path | None:
    """Windows writes backslashes, and macOS stores accents decomposed."""
    slashed = written.replace("\\", "/")
    spellings = (written, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")))
    # os.path answers False for a name that is too long, where pathlib raises.
    return next((folder / name for name in spellings if os.path.isfile(folder / name)), None)  # noqa: PTH113


def _label(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())
