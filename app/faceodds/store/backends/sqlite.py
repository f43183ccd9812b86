"""The store on SQLite."""

import sqlite3
import time
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event

from faceodds.errors import SetupError
from faceodds.store.backends.backend import ENGINE_OPTIONS, WRITE_WAIT_SECONDS
from faceodds.store.backends.sqlite_files import SqliteFiles, identity_of

# Writers wait while an erasure waits for readers. Once one has outlasted it, it hardly waits.
_ERASURE_WAIT_MS, _HELD_ERASURE_WAIT_MS = 500, 10
_RETRY_SECONDS = 0.05
# A partial index can be read only under its own condition.
_TREES = (
    "SELECT tbl_name, name, coalesce(substr(sql, nullif(instr(sql, ' WHERE '), 0)), '') "
    "FROM sqlite_schema WHERE rootpage > 0"
)


class Sqlite:
    begin_snapshot = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"

    def __init__(self, url: URL) -> None:
        self._files = SqliteFiles(Path(str(url.database)))
        self._identity = identity_of(self._files.store)
        self.engine = create_engine(
            # A connection must never make a new file in place of one that has gone.
            url.set(database=self._files.store.as_uri(), query={"uri": "true", "mode": "rw"}),
            connect_args={"timeout": WRITE_WAIT_SECONDS},
            pool_size=8,
            max_overflow=56,
            **ENGINE_OPTIONS,
        )
        event.listen(self.engine, "connect", _configure)
        self._attendance: sqlite3.Connection | None = None
        self._log_is_held = False

    def begin_setup(self, connection: Connection) -> None:
        connection.exec_driver_sql(self.begin_write)

    def is_full(self, error: BaseException | None) -> bool:
        # A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
        codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
        return getattr(error, "sqlite_errorcode", None) in codes

    def is_damage(self, error: BaseException | None) -> bool:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

    def is_in_place(self, connection: Connection) -> bool:
        # The log may come and go, but not while a connection that has used it is open.
        log = identity_of(self._files.log)
        same_log = log is not None and connection.info.setdefault("log", log) == log
        return same_log and identity_of(self._files.store, least_bytes=1) == self._identity

    def probe(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA shrink_memory")  # Cached pages would hide the file's.
        quote = connection.dialect.identifier_preparer.quote
        firsts = (
            f"(SELECT 1 FROM {quote(table)} "
            f"{'NOT INDEXED' if tree == table else f'INDEXED BY {quote(tree)}'}{condition} LIMIT 1)"
            for table, tree, condition in connection.exec_driver_sql(_TREES).all()
        )
        connection.exec_driver_sql(f"SELECT {', '.join(firsts)}").all()

    def keep_reserve(self) -> bool:
        return self._files.keep_reserve()

    def free_reserve(self) -> None:
        self._files.free_reserve()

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
            self._attendance = self._files.open_lock(WRITE_WAIT_SECONDS)
            self._attendance.executescript("BEGIN; SELECT * FROM sqlite_schema")

    def is_attended(self, connection: Connection) -> bool:
        return self._files.is_attended()

    def close(self) -> None:
        if self._attendance is not None:
            self._attendance.close()
        self.engine.dispose()


def check_sqlite_version() -> None:
    if sqlite3.sqlite_version_info < (3, 35):  # It brought RETURNING.
        raise SetupError(
            "sqlite_too_old",
            f"This Python has SQLite {'.'.join(map(str, sqlite3.sqlite_version_info))}, and "
            "faceodds needs 3.35 or later. Use a Python with a newer one, or PostgreSQL.",
        )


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
