"""Connections and transactions. The database's errors become ours here."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, exc, make_url

from faceodds.errors import SetupError, StorageFullError, UnavailableError
from faceodds.gallery.backends import backend_for
from faceodds.gallery.migrations.upgrade import upgrade
from faceodds.gallery.write import Write
from faceodds.settings import Settings

SQLITE_FILE = "faceodds.sqlite"
# Stands in the audit log for a command that ran on the store itself, with no key.
LOCAL_KEY_ID = "local"

logger = logging.getLogger(__name__)


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self._backend = backend_for(url)
        # Threads queue here, since SQLite would have them poll for its lock.
        self._writing = threading.Lock()
        # A crash may have come between a deletion and its erasure.
        self._erasure_owed = True
        try:
            with self._backend.engine.begin() as connection:
                self._backend.prepare_migration(connection)
                upgrade(connection)
        except exc.DBAPIError as error:
            raise SetupError(
                "store_unreadable", f"Cannot open the store at {url}: {error.orig}"
            ) from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            logger.error("Database error: %s", str(cause).partition("\n")[0])
            if self._backend.is_full(cause):
                raise StorageFullError(
                    "storage_full", "The disk is full or cannot be written. Nothing was stored."
                ) from error
            raise UnavailableError(
                "database_unavailable", "The database is busy or out of reach. Try again."
            ) from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every statement sees the store as it was at one moment."""
        with self.read() as connection:
            connection.exec_driver_sql(self._backend.begin_snapshot)
            yield connection

    @contextmanager
    def write(self, key_id: str = LOCAL_KEY_ID) -> Iterator[Write]:
        """All or nothing, and durable once the block is left."""
        with self._writing, self.read() as connection:
            connection.exec_driver_sql(self._backend.begin_write)
            write = Write(connection, key_id)
            yield write
            write.finish()
            connection.commit()
            self._erasure_owed |= write.erases
        if write.erases:
            self.finish_erasure()

    def finish_erasure(self) -> None:
        """A long reader or a full disk can hold this up, so the service keeps calling it."""
        if not self._erasure_owed:
            return
        try:
            with self._writing, self.read() as connection:
                self._erasure_owed = not self._backend.erase_log(connection)
        except (StorageFullError, UnavailableError):
            return

    def close(self) -> None:
        self._backend.engine.dispose()


def open_database(settings: Settings) -> Database:
    """Open the configured store, making or migrating it as needed."""
    try:
        if settings.database_url is None:
            url = URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
        else:
            url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise SetupError(
            "bad_database_url", "The database URL must look like postgresql://user@host/name."
        ) from None
    if url.get_backend_name() == "sqlite":
        _make_private_file(url.database)
    return Database(url)


def _make_private_file(name: str | None) -> None:
    if name in (None, "", ":memory:"):
        raise SetupError("bad_database_url", "An SQLite store needs a file: sqlite:///path.")
    path = Path(str(name))
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its log the same mode.
            path.touch(mode=0o600)
    except OSError as error:
        raise SetupError("store_unwritable", f"Cannot make {path}: {error.strerror}.") from error
