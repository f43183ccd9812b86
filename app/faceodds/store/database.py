"""Connections and transactions. The database's errors become ours here."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, exc, make_url

from faceodds.errors import SetupError, StorageFullError, UnavailableError
from faceodds.settings import Settings
from faceodds.store.backends.backend import WRITE_WAIT_SECONDS, Backend
from faceodds.store.backends.postgres import Postgres
from faceodds.store.backends.sqlite import Sqlite, make_private_file
from faceodds.store.migrations.upgrade import FORMAT, stored_format, upgrade
from faceodds.store.write import Write

SQLITE_FILE = "faceodds.sqlite"
# Stands in the audit log for a command that ran on the store itself, with no key.
LOCAL_KEY_ID = "local"

# An open read. Outside this package, it is only ever passed to the queries here.
Reader = Connection

logger = logging.getLogger(__name__)


class Database:
    def __init__(self, url: URL, *, create: bool = True) -> None:
        self.place = _place_of(url)
        self._backend = _backend_for(url, create=create)
        # Threads queue here, since SQLite would have them poll for its lock.
        self._writing = threading.Lock()
        # A crash may have come between a deletion and its erasure.
        self._erasure_owed = True
        self._attending = False
        self.before_commit: Callable[[Write], None] | None = None
        try:
            self.is_new = self._migrate(create=create)
        except exc.DBAPIError as error:
            raise SetupError(
                "store_unreadable", f"Cannot open the store at {self.place}: {_cause_of(error)}"
            ) from None

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """Each statement sees all that was committed before it."""
        with self._translating_errors(), self._backend.engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Reader]:
        """Every statement sees the store as it was at one moment."""
        with self.read() as connection:
            connection.exec_driver_sql(self._backend.begin_snapshot)
            yield connection
            connection.commit()  # A rollback would cost psycopg its prepared statements.

    @contextmanager
    def write(self, key_id: str = LOCAL_KEY_ID, *, setup: bool = False) -> Iterator[Write]:
        """All or nothing, and durable once the block is left. `setup` is for start-up's writes."""
        with self._turn_to_write() as connection:
            if setup:
                self._backend.begin_setup(connection)
            else:
                connection.exec_driver_sql(self._backend.begin_write)
            write = Write(connection, key_id)
            yield write
            if self.before_commit:
                self.before_commit(write)
            write.finish()
            connection.commit()
            if write.erases:
                self._erasure_owed = True
                self._erase_log(connection)

    def attend(self) -> None:
        """From now until it closes or dies, other processes can tell that this one is running."""
        with self._translating_errors():
            self._backend.attend()
        self._attending = True

    def is_attended(self, connection: Connection) -> bool:
        return self._backend.is_attended(connection)

    def keep_up(self) -> None:
        """Make good what an outage, a long reader or a full disk held up. Call it now and then."""
        if self._attending:
            self.attend()
        if self._erasure_owed:
            with self._turn_to_write() as connection:
                self._erase_log(connection)

    def close(self) -> None:
        self._backend.close()

    def _migrate(self, *, create: bool) -> bool:
        """Whether the store had to be made."""
        with self._backend.engine.begin() as connection:
            found = stored_format(connection)
            if found is None and not create:
                raise _no_store(self.place)
            if found != FORMAT:
                self._backend.begin_setup(connection)
                upgrade(connection)
        return found is None

    def _erase_log(self, connection: Connection) -> None:
        with suppress(exc.OperationalError):
            self._erasure_owed = not self._backend.erase_log(connection)

    @contextmanager
    def _turn_to_write(self) -> Iterator[Connection]:
        if not self._writing.acquire(timeout=WRITE_WAIT_SECONDS):
            raise _unavailable()
        try:
            with self.read() as connection:
                yield connection
        finally:
            self._writing.release()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            logger.error("Database error: %s", _cause_of(error))
            if self._backend.is_full(getattr(error, "orig", None)):
                raise StorageFullError(
                    "storage_full", "The disk is full or cannot be written. Nothing was stored."
                ) from error
            raise _unavailable() from error
        except exc.DatabaseError as error:
            if type(error) is not exc.DatabaseError:  # The bare kind is SQLite's for a bad page.
                raise
            raise SetupError(
                "store_damaged", f"The store is damaged: {_cause_of(error)}. Restore a backup."
            ) from error


def open_database(settings: Settings, *, create: bool = True) -> Database:
    """Open the configured store, migrating it as needed."""
    if settings.database_url is None:
        url = URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
        return Database(url, create=create)
    bad_url = SetupError(
        "bad_database_url",
        "The database URL must look like postgresql://user:password@host/name, "
        "with any @ in the password written as %40.",
    )
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise bad_url from None
    # Otherwise the rest of the password would be taken for the address, and shown in errors.
    if url.password is not None and "@" in f"{url.host}{url.database}":
        raise bad_url
    return Database(url, create=create)


@contextmanager
def contradictions_as(error: Exception) -> Iterator[None]:
    """For records from outside, which may break a table's rules."""
    try:
        yield
    except (exc.IntegrityError, exc.DataError):
        raise error from None


def _backend_for(url: URL, *, create: bool) -> Backend:
    match url.get_backend_name():
        case "sqlite" if url.database in (None, "", ":memory:"):
            raise SetupError("bad_database_url", "An SQLite store needs a file: sqlite:///path.")
        case "sqlite":
            path = Path(str(url.database))
            if not create and not path.is_file():
                raise _no_store(str(path))
            make_private_file(path)
            return Sqlite(url)
        case "postgresql" | "postgres":
            return Postgres(url)
        case other:
            raise SetupError(
                "unknown_database", f"The database must be sqlite or postgresql, not {other}."
            )


def _place_of(url: URL) -> str:
    """For messages. A password may also stand among the URL's parameters."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return url.set(query={}).render_as_string(hide_password=True)


def _cause_of(error: Exception) -> str:
    """The first line only: later ones may quote a row."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _no_store(place: str) -> SetupError:
    return SetupError(
        "no_store", f"There is no store at {place}. Check --data-dir or --database-url."
    )


def _unavailable() -> UnavailableError:
    return UnavailableError(
        "database_unavailable", "The database is busy or out of reach. Try again."
    )
