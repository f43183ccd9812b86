"""The photos below one folder. No other file is ever opened, whatever a source says."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from faceodds.datasets.photos import PassedOver, read_photos_of
from faceodds.errors import InvalidInputError

# By suffix, so that no video or raw file is read and sent only to be refused.
PHOTO_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .png .webp .avif .heic .heif .hif .tif .tiff .bmp "  # noqa: SIM905
    ".gif .pbm .pgm .ppm .pnm".split()
)


@dataclass(frozen=True)
class Tree:
    """A name is a path below `folder`, as text with forward slashes."""

    folder: Path
    photos: dict[str, Path] = field(default_factory=dict)  # by name
    other_files: Counter[str] = field(default_factory=Counter)  # by suffix
    links: list[Path] = field(default_factory=list)  # that were not followed
    unreadable: list[PassedOver] = field(default_factory=list)

    @property
    def root(self) -> str:
        return as_root(as_text(self.folder))

    def lacks(self, name: str) -> bool:
        """For certain. What lies in a folder that cannot be read is not gone."""
        if name in self.photos:
            return False
        parts = name.split("/")
        if ".." in parts or "\\" in name:  # It is no path to ask the system about.
            return not self.unreadable
        try:
            self.folder.joinpath(*parts).lstat()
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def check_still_there(self) -> None:
        if not _holds_anything(self.folder):
            raise InvalidInputError(
                "no_photos", f"{self.folder} is missing or empty. Is its drive mounted?"
            )


def read_tree(folder: Path, *, follow_links: bool = False) -> Tree:
    """A link to a folder is never followed, and one to a file elsewhere only on request."""
    tree = Tree(Path(os.path.realpath(folder)))
    if os.path.isfile(folder):  # noqa: PTH113
        raise InvalidInputError("no_photos", f"{folder} is a file. Name a folder.")
    tree.check_still_there()
    listed = read_photos_of("", [tree.folder])
    for entry in listed.passed_over:
        if Path(entry.where).is_symlink():
            tree.links.append(Path(entry.where))
        elif entry.where != str(tree.folder):
            tree.unreadable.append(entry)
    files = [photo.path for photo in listed.photos]
    photos = {path: None for path in files if path.suffix.lower() in PHOTO_SUFFIXES}
    tree.other_files.update(path.suffix.lower() for path in files if path not in photos)
    for path in photos:
        target = path.resolve() if path.is_symlink() else path
        if target is not path and not (follow_links or target.is_relative_to(tree.folder)):
            tree.links.append(path)
        elif target is path or target not in photos:
            tree.photos[as_text(path).removeprefix(tree.root)] = path
    return tree


def as_text(path: Path) -> str:
    """Bytes that are not UTF-8 are written out, as in `caf\\xe9.jpg`."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def as_root(text: str) -> str:
    """What the sources of a folder's photos start with."""
    return text.rstrip("/") + "/"


def _holds_anything(folder: Path) -> bool:
    try:
        return any(folder.iterdir())
    except PermissionError:
        raise InvalidInputError("unreadable_source", f"{folder} may not be read.") from None
    except OSError:
        return False
