"""The store on PostgreSQL."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import URL, Connection, Dialect, Table, create_engine, event, exc

from faceodds.errors import SetupError
from faceodds.store.backends.backend import ENGINE_OPTIONS, WRITE_WAIT_SECONDS

_CONNECTIONS = 20
_SILENCE_SECONDS = 1.0
# The URL's own parameters replace these. A server that has vanished is given up within seconds.
_CONNECTION_DEFAULTS = {
    "application_name": "faceodds",
    "connect_timeout": "3",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "keepalives_count": "3",
    "tcp_user_timeout": "5000",
    "target_session_attrs": "read-write",
}
# The server must likewise let go of the locks of a replica that has vanished.
_SESSION_SETTINGS = f"""
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5;
    SET lock_timeout = '{WRITE_WAIT_SECONDS}s'; SET jit = off
"""
_MIGRATION_LOCK = int.from_bytes(b"faceodds")
_ATTENDANCE_CLASS = int.from_bytes(b"face")
# By the table's id, since one database may hold several stores in several schemas.
_ATTEND = f"SELECT pg_advisory_lock_shared({_ATTENDANCE_CLASS}, 'state'::regclass::oid::int)"
_IS_ATTENDED = f"""
    SELECT count(*) > 0 FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE datname = current_database() AND locktype = 'advisory'
        AND classid = {_ATTENDANCE_CLASS} AND objid = 'state'::regclass
"""
_DISK_FULL = "53100"
_CORRUPTED = ("XX001", "XX002")


class Postgres:
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_write = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: URL) -> None:
        query = {**_CONNECTION_DEFAULTS, **url.query, "client_encoding": "utf8"}
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=query),
                pool_size=_CONNECTIONS,
                max_overflow=0,
                **ENGINE_OPTIONS,
            )
        except ImportError as error:
            raise SetupError(
                "missing_driver", 'PostgreSQL needs an extra: pip install ".[postgres]"'
            ) from error
        event.listen(self.engine, "do_connect", self._connect)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "checkout", _replace_if_closed)
        self._attendance: Connection | None = None
        self._silent_until = 0.0

    def begin_setup(self, connection: Connection) -> None:
        connection.exec_driver_sql(self.begin_write)
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def is_full(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == _DISK_FULL

    def is_damage(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) in _CORRUPTED

    # The server looks after its own files and disk.
    def is_in_place(self, connection: Connection) -> bool:
        return True

    def probe(self, connection: Connection) -> None:
        pass

    def keep_reserve(self) -> bool:
        return True

    def free_reserve(self) -> None:
        pass

    def erase_log(self, connection: Connection) -> bool:
        return True  # The server's own vacuum and log retention decide.

    def attend(self) -> None:
        if self._attendance is not None and _is_open(self._attendance.connection.dbapi_connection):
            return
        self._leave()
        connection = self.engine.connect()
        try:
            connection.exec_driver_sql(_ATTEND)
        except exc.DBAPIError:
            connection.close()
            raise
        self._attendance = connection

    def is_attended(self, connection: Connection) -> bool:
        return bool(connection.exec_driver_sql(_IS_ATTENDED).scalar())

    def close(self) -> None:
        self._leave()
        self.engine.dispose()

    def _connect(self, dialect: Dialect, _record: object, args: Any, options: Any) -> Any:
        """After one timeout, the calls queued behind it fail at once rather than each in turn."""
        from psycopg.errors import ConnectionTimeout

        if time.monotonic() < self._silent_until:
            raise ConnectionTimeout("a connection has just timed out")
        try:
            return dialect.connect(*args, **options)
        except ConnectionTimeout:
            self._silent_until = time.monotonic() + _SILENCE_SECONDS
            raise

    def _leave(self) -> None:
        if self._attendance is not None:
            self._attendance.invalidate()
            self._attendance.close()
            self._attendance = None


def copy_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """An INSERT of many rows, several times quicker."""
    from psycopg import Error

    dialect = connection.dialect
    columns = {
        name: table.c[name].type.dialect_impl(dialect).bind_processor(dialect) for name in rows[0]
    }
    names = ", ".join(map(dialect.identifier_preparer.quote, columns))
    try:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row([bind(row[n]) if bind else row[n] for n, bind in columns.items()])
    except Error as error:
        raise exc.DBAPIError.instance(None, None, error, Error, dialect=dialect) from None


def _configure(connection: Any, _record: object) -> None:
    connection.execute(_SESSION_SETTINGS)
    connection.commit()


def _replace_if_closed(connection: Any, _record: object, _proxy: object) -> None:
    if not _is_open(connection):
        raise exc.DisconnectionError


def _is_open(connection: Any) -> bool:
    """Reads what the server has sent meanwhile, which spares the round trip of a ping."""
    from psycopg import OperationalError

    try:
        connection.pgconn.consume_input()  # its farewell
        connection.pgconn.consume_input()  # and the end of the stream
    except OperationalError:
        return False
    return True
