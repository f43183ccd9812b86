"""Connections and transactions. The database's errors become ours here."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, exc, make_url

from faceodds.errors import ConflictError, SetupError, StorageFullError, UnavailableError
from faceodds.settings import Settings
from faceodds.store import saved_blocks
from faceodds.store.backends.backend import WRITE_WAIT_SECONDS, Backend
from faceodds.store.backends.postgres import Postgres
from faceodds.store.backends.sqlite import Sqlite, check_sqlite_version
from faceodds.store.backends.sqlite_files import SqliteFiles, make_private_file
from faceodds.store.migrations.upgrade import FORMAT, stored_format, upgrade
from faceodds.store.write import Write

SQLITE_FILE = "faceodds.sqlite"
# Stands in the audit log for a command that ran on the store itself, with no key.
LOCAL_KEY_ID = "local"
_RESTORE = "Restore a backup: stop any service, and run `faceodds restore FILE --replace`."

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
        # Neither mends itself, so both are remembered.
        self._is_gone = False
        self._damage: str | None = None
        try:
            self.is_new = self._open(create=create)
        except exc.DBAPIError as error:
            self.close()
            if self._backend.is_damage(error.orig):
                raise _damaged(f"Cannot open the store at {self.place}", _cause_of(error)) from None
            raise SetupError(
                "store_unreadable", f"Cannot open the store at {self.place}: {_cause_of(error)}"
            ) from None

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """Each statement sees all that was committed before it."""
        if self._is_gone:
            raise _gone()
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
            saved_blocks.follow_write(write)
            write.finish()
            self._commit(connection, is_urgent=setup or write.is_urgent)
            for step in write.after_commit:
                step()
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

    def check_health(self) -> None:
        """Raises unless the store is in its place, and has shown no damage."""
        with self.read() as connection:
            self._check_in_place(connection)
            self._backend.probe(connection)
        if self._damage:
            raise _damaged("The store is damaged", self._damage)

    def keep_up(self) -> None:
        """Make good what an outage, a long reader or a full disk held up. Call it now and then."""
        if self._attending:
            self.attend()
        if self._erasure_owed:
            with self._turn_to_write() as connection:
                self._erase_log(connection)

    def close(self) -> None:
        self._backend.close()

    def _open(self, *, create: bool) -> bool:
        try:
            return self._migrate(create=create)
        except exc.DBAPIError as error:
            if not self._backend.is_full(error.orig):
                raise
        self._backend.free_reserve()  # Even reading takes a little room.
        return self._migrate(create=create)

    def _commit(self, connection: Connection, *, is_urgent: bool) -> None:
        self._check_in_place(connection)
        if is_urgent:
            self._backend.free_reserve()
        elif not self._backend.keep_reserve():
            raise _full()
        try:
            connection.commit()
        finally:
            if is_urgent:
                self._backend.keep_reserve()
        self._check_in_place(connection)

    def _check_in_place(self, connection: Connection) -> None:
        if not self._backend.is_in_place(connection):
            self._is_gone = True
            logger.error("The files of the store at %s have gone.", self.place)
            raise _gone()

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
                raise _full() from error
            raise _unavailable() from error
        except exc.DatabaseError as error:
            if not self._backend.is_damage(error.orig):
                raise
            self._damage = _cause_of(error)
            raise _damaged("The store is damaged", self._damage) from error


def open_database(settings: Settings, *, create: bool = True) -> Database:
    """Open the configured store, migrating it as needed."""
    return Database(_url_of(settings), create=create)


@contextmanager
def open_to_overwrite(settings: Settings) -> Iterator[Database]:
    """A damaged file cannot even be emptied, so a new one replaces it if the block ends well."""
    url = _url_of(settings)
    if url.get_backend_name() != "sqlite" or _is_sound(url):
        with closing(Database(url)) as database:
            yield database
        return
    files = SqliteFiles(Path(str(url.database)))
    with files.replacement() as new:
        if not files.is_attended():
            with closing(Database(url.set(database=str(new)))) as database:
                yield database
        if files.is_attended():
            raise store_in_use(_place_of(url))


def store_in_use(place: str) -> ConflictError:
    return ConflictError("store_in_use", f"A service is running on {place}. Stop it first.")


def _is_sound(url: URL) -> bool:
    try:
        with closing(Database(url)) as database, database.read() as connection:
            return bool(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok")
    except SetupError as error:
        if error.code != "store_damaged":
            raise
        return False


def _url_of(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / SQLITE_FILE))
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
    return url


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
            check_sqlite_version()
            path = Path(str(url.database))
            if SqliteFiles(path).is_cut():
                cause = "it is empty. If it never held anything, delete it"
                raise _damaged(f"Cannot open the store at {path}", cause)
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


def _damaged(what: str, cause: str) -> SetupError:
    return SetupError("store_damaged", f"{what}: {cause}. {_RESTORE}")


def _gone() -> UnavailableError:
    return UnavailableError(
        "store_gone",
        "The store's files were deleted, moved or emptied. Stop the service, put them back or "
        "restore a backup, and start it again.",
    )


def _full() -> StorageFullError:
    return StorageFullError(
        "storage_full", "The disk is full or cannot be written. Nothing was stored."
    )


def _unavailable() -> UnavailableError:
    return UnavailableError(
        "database_unavailable", "The database is busy or out of reach. Try again."
    )
