"""Copies of photos, or links to them, in one folder. Nothing that is there is written over."""

import filecmp
import itertools
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from faceodds.defaults import SHORT_ID_LENGTH
from faceodds.folders.tree import as_text

# What some system refuses in a name, or a terminal would obey.
_UNSAFE = re.compile('[<>:"/\\\\|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
# Most file systems take 255, and this leaves room for an id or a number.
_LONGEST_NAME_BYTES = 200


def safe_name(text: str) -> str:
    """One part of a path, which is neither hidden nor special on Linux, macOS or Windows."""
    name = _UNSAFE.sub("_", text).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    name = name.strip(". ")
    return f"_{name}" if not name or name.startswith("-") or _DEVICE.match(name) else name


def folder_names(labels: Mapping[str, str | None]) -> dict[str, str]:
    """For each id and its label, a name that no other has, even where case does not count."""
    named = {key: safe_name(label) for key, label in labels.items() if label}
    uses = Counter(name.casefold() for name in named.values())
    return {
        key: named[key]
        if label and named[key] == label and uses[label.casefold()] == 1
        else f"{named.get(key, 'unknown')} {safe_name(key)[:SHORT_ID_LENGTH]}"
        for key, label in labels.items()
    }


def subfolder(target: Path, name: str) -> Path:
    """Made if need be. A link in its place could lead anywhere."""
    folder = target / name
    if folder.is_symlink():
        raise FileExistsError(0, "It is a link", str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def put_photo(photo: Path, folder: Path, *, link: bool) -> Path:
    """Under its own name, with a number if another file has that. One that is there will do."""
    stem = safe_name(as_text(Path(photo.stem)))
    for number in itertools.count(1):
        path = folder / f"{stem}{f' ({number})' if number > 1 else ''}{photo.suffix}"
        try:
            if link:
                path.symlink_to(photo)
            else:
                _copy(photo, path)
            break
        except FileExistsError:
            if _stands_for(path, photo, link=link):
                break
    return path


def _copy(photo: Path, path: Path) -> None:
    path.touch(exist_ok=False)
    try:
        shutil.copyfile(photo, path)
    except BaseException:
        path.unlink()
        raise
    with suppress(OSError):  # Memory cards and network drives may refuse to take its times.
        shutil.copystat(photo, path)


def _stands_for(path: Path, photo: Path, *, link: bool) -> bool:
    if path.is_symlink():
        return link and path.readlink() == photo
    return not link and filecmp.cmp(path, photo, shallow=False)
