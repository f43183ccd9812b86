"""The file of a backup or an export: a ZIP archive of small parts, each with a checksum."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from faceodds.archive.parts import FORMAT_VERSION, Header, Kind
from faceodds.errors import ConflictError, InvalidInputError, SetupError, os_errors_as
from faceodds.process.files import atomic_write

MANIFEST = "manifest.json"
_LARGEST_PART = 2**30
_COMMAND_FOR: dict[Kind, str] = {"backup": "restore", "export": "import"}
# What zipfile and pydantic raise for damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, OSError)

Shape = TypeVar("Shape")


class ArchiveWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add_json(self, name: str, shape: type[Shape], value: object) -> None:
        """Checked as a reader will check it, so that no archive is made that cannot be read."""
        adapter = TypeAdapter(shape)
        self.add_bytes(name, adapter.dump_json(adapter.validate_python(value)))

    def add_bytes(self, name: str, content: bytes) -> None:
        self._archive.writestr(name, content)

    def add_file(self, name: str, path: Path) -> None:
        self._archive.write(path, name)


class ArchiveReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __contains__(self, name: str) -> bool:
        return name in self._archive.namelist()

    def json(self, name: str, shape: type[Shape]) -> Shape:
        content = self.bytes(name)
        try:
            return TypeAdapter(shape).validate_json(content)
        except (ValueError, InvalidInputError):
            raise self.damaged(f"{name} does not hold what it should") from None

    def bytes(self, name: str) -> bytes:
        with self._reading(name):
            if self._archive.getinfo(name).file_size > _LARGEST_PART:
                raise self.damaged(f"{name} is larger than any part that faceodds writes")
            return self._archive.read(name)

    def extract(self, name: str, path: Path) -> None:
        with path.open("wb") as file, self._reading(name), self._archive.open(name) as member:
            shutil.copyfileobj(member, file)

    def damaged(self, how: str) -> InvalidInputError:
        return InvalidInputError("damaged_archive", f"{self._archive.filename} is damaged: {how}.")

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE:
            raise self.damaged(f"{name} is missing or fails its checksum") from None


@contextmanager
def writing_archive(path: Path, *, replace: bool) -> Iterator[ArchiveWriter]:
    """The file appears whole or not at all, and only its owner can read it."""
    with os_errors_as(SetupError, "cannot_write", f"Cannot write {path}"):
        _check_destination(path, replace=replace)
        with atomic_write(path) as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                yield ArchiveWriter(archive)
            _check_destination(path, replace=replace)


@contextmanager
def reading_archive(path: Path, kind: Kind) -> Iterator[ArchiveReader]:
    foreign = InvalidInputError(
        "not_an_archive", f"{path} is not a faceodds {kind}, or has been cut short."
    )
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise InvalidInputError("cannot_read", f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE:
        raise foreign from None
    with archive:
        reader = ArchiveReader(archive)
        try:
            header = reader.json(MANIFEST, Header)
        except InvalidInputError:
            raise foreign from None
        if header.format_version > FORMAT_VERSION:
            raise InvalidInputError(
                "archive_too_new",
                f"{path} has format {header.format_version}, from a newer release of faceodds; "
                f"this release reads up to {FORMAT_VERSION}. Upgrade faceodds.",
            )
        if header.faceodds != kind:
            raise InvalidInputError(
                "other_archive",
                f"{path} is a faceodds {header.faceodds}. "
                f"Use `faceodds {_COMMAND_FOR[header.faceodds]}` for it.",
            )
        yield reader


def _check_destination(path: Path, *, replace: bool) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise ConflictError("file_exists", f"{path} is a folder or a device. Name a file.")
    if not replace:
        raise ConflictError("file_exists", f"{path} exists. Name another file, or add --replace.")
    if not zipfile.is_zipfile(path) and path.stat().st_size:
        raise ConflictError("file_exists", f"{path} is no backup or export, so it is left alone.")
