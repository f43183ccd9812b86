"""What differs between SQLite and PostgreSQL in connecting, locking and failing."""

from typing import Any, Protocol

from sqlalchemy import Connection, Engine

# Transactions are opened by hand, so that a lone read costs one statement.
ENGINE_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "hide_parameters": True,
    "pool_timeout": 5,
    "pool_use_lifo": True,
}
WRITE_WAIT_SECONDS = 30


class Backend(Protocol):
    engine: Engine
    begin_snapshot: str
    begin_write: str

    def begin_setup(self, connection: Connection) -> None:
        """Open a write transaction, waiting as long as another process takes to start."""

    def is_full(self, error: BaseException | None) -> bool: ...

    def is_damage(self, error: BaseException | None) -> bool: ...

    def is_in_place(self, connection: Connection) -> bool:
        """Whether what this connection writes is what the next start will read."""

    def probe(self, connection: Connection) -> None:
        """Touch the stored data, so that gross damage raises now and not in some request."""

    def keep_reserve(self) -> bool:
        """Hold back some disk for urgent writes. False means that the disk is full."""

    def free_reserve(self) -> None: ...

    def erase_log(self, connection: Connection) -> bool:
        """Drop deleted rows from the write-ahead log. False means: try again later."""

    def attend(self) -> None:
        """Hold, or take again, a shared lock that ends with this process."""

    def is_attended(self, connection: Connection) -> bool:
        """Whether any process holds that lock."""

    def close(self) -> None: ...
