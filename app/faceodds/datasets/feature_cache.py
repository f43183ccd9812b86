"""One encoder's results on disk, by what the photo holds, so that no photo is encoded twice."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from faceodds.errors import SetupError
from faceodds.faces.face import Floats
from faceodds.process.files import cache_folder

# Raise it when a photo would give another face, which the fingerprint does not tell.
_FORMAT_VERSION = 2


class FeatureCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: bytes) -> Floats | None:
        found = self._connection.execute("SELECT numbers FROM faces WHERE key = ?", (key,))
        return next((np.frombuffer(numbers, "<f4") for (numbers,) in found), None)

    def put(self, entries: dict[bytes, Floats]) -> None:
        rows = [(key, numbers.astype("<f4").tobytes()) for key, numbers in entries.items()]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO faces VALUES (?, ?)", rows)


def default_cache_dir() -> Path:
    return cache_folder() / "features"


@contextmanager
def open_cache(folder: Path | None, name: str) -> Iterator[FeatureCache]:
    """With no folder, nothing is written to disk."""
    try:
        with closing(sqlite3.connect(_file_in(folder, name), timeout=60)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("CREATE TABLE IF NOT EXISTS faces (key BLOB PRIMARY KEY, numbers)")
            yield FeatureCache(connection)
    except (OSError, sqlite3.Error) as error:
        detail = (
            f"The feature cache in {folder} cannot be used ({error}). Delete it or name another."
        )
        raise SetupError("unusable_cache", detail) from error


def _file_in(folder: Path | None, name: str) -> Path | str:
    if folder is None:
        return ":memory:"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{name}.v{_FORMAT_VERSION}.sqlite"
    file.touch(mode=0o600)  # Embeddings are biometric data.
    return file
