"""Which files this machine has sent to a gallery, so that a scan need not read them again.

It holds salted hashes in place of names, times and contents, and may be deleted at any time.
"""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from faceodds.errors import SetupError, os_errors_as
from faceodds.process.files import cache_folder
from faceodds.records import Gallery

# Enough of a file to tell it from another of the same name.
OPENING_BYTES = 1 << 16

_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS salt (id INTEGER PRIMARY KEY, salt BLOB);
    CREATE TABLE IF NOT EXISTS folders (key BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS files (key BLOB PRIMARY KEY, stamp, opening, has_faces, refusal)
        WITHOUT ROWID;
"""


class Sent(NamedTuple):
    stamp: bytes  # the hash of all that would call for sending it again
    opening: bytes  # the hash of its first bytes
    has_faces: bool
    refusal: str | None


class Ledger:
    def __init__(self, connection: sqlite3.Connection, gallery: Gallery) -> None:
        self._connection = connection
        connection.executescript(_TABLES)
        self._change("INSERT OR IGNORE INTO salt VALUES (1, ?)", [(secrets.token_bytes(16),)])
        (self._salt,) = connection.execute("SELECT salt FROM salt").fetchone()
        # It outlasts a rename and a restore, and a new gallery of the same name has another.
        self._salt = self.digest(gallery.created_at.isoformat())

    def digest(self, content: str | bytes) -> bytes:
        content = content.encode() if isinstance(content, str) else content
        return hashlib.blake2b(content, digest_size=16, key=self._salt).digest()

    def get(self, source: str) -> Sent | None:
        query = "SELECT stamp, opening, has_faces, refusal FROM files WHERE key = ?"
        row = self._connection.execute(query, (self.digest(source),)).fetchone()
        return Sent(*row) if row else None

    def put(self, source: str, sent: Sent) -> None:
        self._change("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", [(self.digest(source), *sent)])

    def forget(self, sources: Iterable[str]) -> None:
        self._change("DELETE FROM files WHERE key = ?", ((self.digest(one),) for one in sources))

    def add_folder(self, root: str) -> None:
        self._change("REPLACE INTO folders VALUES (?)", [(self.digest(root),)])

    def has_folder(self, root: str) -> bool:
        """Whether the user has had it scanned on this machine."""
        query = "SELECT 1 FROM folders WHERE key = ?"
        return self._connection.execute(query, (self.digest(root),)).fetchone() is not None

    def _change(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._connection:
            self._connection.executemany(statement, rows)


@contextmanager
def open_ledger(gallery: Gallery) -> Iterator[Ledger]:
    file = cache_folder() / "scans.sqlite"
    what, advice = f"Cannot use {file}", "Delete it, or set XDG_CACHE_HOME to another folder."
    with os_errors_as(SetupError, "unusable_cache", what, advice):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(file, timeout=60)) as connection:
            yield Ledger(connection, gallery)
    except sqlite3.Error as error:
        raise SetupError("unusable_cache", f"{what}: {error}. {advice}") from error
