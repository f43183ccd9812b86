"""The store on SQLite."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event

from faceodds.errors import SetupError, os_errors_as
from faceodds.store.backends.backend import ENGINE_OPTIONS, WRITE_WAIT_SECONDS

# Writers wait while an erasure waits for readers. Once one has outlasted it, it hardly waits.
_ERASURE_WAIT_MS, _HELD_ERASURE_WAIT_MS = 500, 10
_RETRY_SECONDS = 0.05


class Sqlite:
    begin_snapshot = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"

    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url,
            connect_args={"timeout": WRITE_WAIT_SECONDS},
            pool_size=8,
            max_overflow=56,
            **ENGINE_OPTIONS,
        )
        event.listen(self.engine, "connect", _configure)
        # An empty database, whose locks work alike on every system.
        self._lock_file = Path(f"{Path(str(url.database)).resolve()}-lock")
        self._attendance: sqlite3.Connection | None = None
        self._log_is_held = False

    def begin_setup(self, connection: Connection) -> None:
        connection.exec_driver_sql(self.begin_write)

    def is_full(self, error: BaseException | None) -> bool:
        # A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
        codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
        return getattr(error, "sqlite_errorcode", None) in codes

    def erase_log(self, connection: Connection) -> bool:
        wait = _HELD_ERASURE_WAIT_MS if self._log_is_held else _ERASURE_WAIT_MS
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait}")
        try:
            held = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {WRITE_WAIT_SECONDS * 1000}")
        self._log_is_held = bool(held)
        return not held

    def attend(self) -> None:
        if self._attendance is None:
            self._attendance = self._open_lock(WRITE_WAIT_SECONDS)
            self._attendance.executescript("BEGIN; SELECT * FROM sqlite_schema")

    def is_attended(self, connection: Connection) -> bool:
        with closing(self._open_lock(0)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                return True
        return False

    def close(self) -> None:
        if self._attendance is not None:
            self._attendance.close()
        self.engine.dispose()

    def _open_lock(self, wait_seconds: float) -> sqlite3.Connection:
        make_private_file(self._lock_file)
        return sqlite3.connect(
            self._lock_file, wait_seconds, isolation_level=None, check_same_thread=False
        )


def make_private_file(path: Path) -> None:
    """SQLite gives a file's log the file's own mode."""
    with os_errors_as(SetupError, "store_unwritable", f"Cannot make {path}"):
        # Never opened if it is there: closing a file drops the whole process's locks on it.
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    _turn_log_on(connection)
    for pragma in (
        "synchronous = FULL",
        "fullfsync = ON",
        "foreign_keys = ON",
        "secure_delete = ON",
        "temp_store = MEMORY",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _turn_log_on(connection: sqlite3.Connection) -> None:
    """Of two processes that do this to a new file together, SQLite refuses one without waiting."""
    deadline = time.monotonic() + WRITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)
