"""The files of a store on SQLite."""

import errno
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from faceodds.errors import SetupError, os_errors_as

# Enough to open the store and revoke a few dozen keys.
_RESERVE_BYTES = 1024 * 1024
_SMALLEST_PAGE = 512
_FIRST_PAGE_SECONDS = 2.0

Identity = tuple[int, int]


class SqliteFiles:
    def __init__(self, path: Path) -> None:
        self.store = path.resolve()
        # The lock is an empty database, whose locks work alike on every system.
        self.log, self._log_index, self._lock, self._reserve = (
            Path(f"{self.store}-{suffix}") for suffix in ("wal", "shm", "lock", "reserve")
        )

    def is_cut(self) -> bool:
        """SQLite would take such a file for a new store, and throw its log away."""
        deadline = time.monotonic() + _FIRST_PAGE_SECONDS
        while self.store.is_file() and self.store.stat().st_size < _SMALLEST_PAGE:
            if time.monotonic() > deadline:
                return True
            time.sleep(0.02)  # Another process may be making it.
        return False

    def open_lock(self, wait_seconds: float) -> sqlite3.Connection:
        make_private_file(self._lock)
        return sqlite3.connect(
            self._lock, wait_seconds, isolation_level=None, check_same_thread=False
        )

    def is_attended(self) -> bool:
        with closing(self.open_lock(0)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                return True
        return False

    def keep_reserve(self) -> bool:
        try:
            if not self._reserve.exists():
                self._reserve.touch(mode=0o600)
            if (missing := _RESERVE_BYTES - self._reserve.stat().st_size) > 0:
                with self._reserve.open("ab") as file:
                    file.write(os.urandom(missing))  # Zeros take no room on a compressing disk.
        except OSError as error:
            return error.errno not in (errno.ENOSPC, errno.EDQUOT)
        return True

    def free_reserve(self) -> None:
        with suppress(OSError):
            os.truncate(self._reserve, 0)

    @contextmanager
    def replacement(self) -> Iterator[Path]:
        """A place for a new store, which takes this one's if the block ends well."""
        with (
            os_errors_as(SetupError, "store_unwritable", f"Cannot replace {self.store}"),
            tempfile.TemporaryDirectory(dir=self.store.parent, prefix="restoring-") as scratch,
        ):
            new = Path(scratch) / self.store.name
            yield new
            for stale in (self.log, self._log_index):
                stale.unlink(missing_ok=True)
            new.replace(self.store)


def identity_of(path: Path, least_bytes: int = 0) -> Identity | None:
    """It stays the same for as long as the name leads to the same file."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return (found.st_dev, found.st_ino) if found.st_size >= least_bytes else None


def make_private_file(path: Path) -> None:
    """SQLite gives a file's log the file's own mode."""
    with os_errors_as(SetupError, "store_unwritable", f"Cannot make {path}"):
        # Never opened if it is there: closing a file drops the whole process's locks on it.
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
