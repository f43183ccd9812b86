"""All that differs between SQLite and PostgreSQL."""

import sqlite3
from typing import Any, Protocol

from sqlalchemy import URL, Connection, Engine, create_engine, event

from faceodds.errors import SetupError

# Transactions are opened by hand, so that a lone read costs one statement.
_ENGINE_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_size": 8,
    "max_overflow": 56,
}
_WRITE_WAIT_SECONDS = 30


class Backend(Protocol):
    engine: Engine
    begin_snapshot: str
    begin_write: str

    def prepare_migration(self, connection: Connection) -> None:
        """Open a transaction that only one process at a time can be in."""

    def is_full(self, error: BaseException | None) -> bool: ...

    def erase_log(self, connection: Connection) -> bool:
        """Drop deleted rows from the write-ahead log. False means: try again later."""


class Sqlite:
    begin_snapshot = "BEGIN"
    begin_write = "BEGIN IMMEDIATE"

    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url, connect_args={"timeout": _WRITE_WAIT_SECONDS}, **_ENGINE_OPTIONS
        )
        event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",
            "fullfsync = ON",
            "foreign_keys = ON",
            "secure_delete = ON",
            "temp_store = MEMORY",
        ):
            connection.execute(f"PRAGMA {pragma}")

    def prepare_migration(self, connection: Connection) -> None:
        connection.exec_driver_sql(self.begin_write)

    def is_full(self, error: BaseException | None) -> bool:
        # A quota or a file size limit shows as a failed write, not as SQLITE_FULL.
        codes = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
        return getattr(error, "sqlite_errorcode", None) in codes

    def erase_log(self, connection: Connection) -> bool:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


class Postgres:
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_write = "BEGIN ISOLATION LEVEL READ COMMITTED"
    _MIGRATION_LOCK = int.from_bytes(b"faceodds")
    _DISK_FULL = "53100"

    def __init__(self, url: URL) -> None:
        try:
            self.engine = create_engine(url.set(drivername="postgresql+psycopg"), **_ENGINE_OPTIONS)
        except ImportError as error:
            raise SetupError(
                "missing_driver", 'PostgreSQL needs an extra: pip install ".[postgres]"'
            ) from error

    def prepare_migration(self, connection: Connection) -> None:
        connection.exec_driver_sql(self.begin_write)
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({self._MIGRATION_LOCK})")

    def is_full(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == self._DISK_FULL

    def erase_log(self, connection: Connection) -> bool:
        return True  # The server's own vacuum and log retention decide.


def backend_for(url: URL) -> Backend:
    match url.get_backend_name():
        case "sqlite":
            return Sqlite(url)
        case "postgresql" | "postgres":
            return Postgres(url)
        case other:
            raise SetupError(
                "unknown_database", f"The database must be sqlite or postgresql, not {other}."
            )
