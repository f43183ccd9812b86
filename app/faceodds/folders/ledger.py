"""Which files this machine has sent to a gallery, so that a scan need not read them again.

It holds salted hashes in place of names, times, sizes and contents.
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

_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS salt (id INTEGER PRIMARY KEY, salt BLOB);
    CREATE TABLE IF NOT EXISTS folders (key BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS sent (key BLOB PRIMARY KEY, stamp, size, content, has_faces, refusal)
        WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS sent_by_content ON sent (size, content) WHERE has_faces;
"""


class Sent(NamedTuple):
    stamp: bytes  # the hash of all that would call for reading it again
    size: bytes  # the hash of its size
    content: bytes  # the hash of its bytes
    has_faces: bool = False
    refusal: str | None = None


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

    def entry_for(self, content: bytes, stamp: bytes = b"") -> Sent:
        return Sent(stamp, self.digest(str(len(content))), self.digest(content))

    def knows_size(self, size: int) -> bool:
        """Whether a file of that size had faces. If not, there is no need to read this one."""
        query = "SELECT 1 FROM sent WHERE size = ? AND has_faces"
        return self._connection.execute(query, (self.digest(str(size)),)).fetchone() is not None

    def keys_of(self, photo: Sent) -> list[bytes]:
        """The digests of the sources under which these bytes gave sightings."""
        query = "SELECT key FROM sent WHERE size = ? AND content = ? AND has_faces"
        return [key for (key,) in self._connection.execute(query, (photo.size, photo.content))]

    def get(self, source: str) -> Sent | None:
        query = "SELECT stamp, size, content, has_faces, refusal FROM sent WHERE key = ?"
        row = self._connection.execute(query, (self.digest(source),)).fetchone()
        return Sent(*row) if row else None

    def put(self, source: str, sent: Sent) -> None:
        row = self.digest(source), *sent
        self._change("REPLACE INTO sent VALUES (?, ?, ?, ?, ?, ?)", [row])

    def forget(self, source: str) -> None:
        self.forget_keys([self.digest(source)])

    def forget_keys(self, keys: Iterable[bytes]) -> None:
        self._change("DELETE FROM sent WHERE key = ?", ((key,) for key in keys))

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
