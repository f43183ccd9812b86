"""Decisions on their way into the audit log, and old entries on their way out."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from faceodds.engine.background import Background
from faceodds.errors import StorageFullError, UnavailableError
from faceodds.records import AuditEntry
from faceodds.store.audit import drop_some_entries_before, has_entries_before
from faceodds.store.database import Database

# A reply waits this long for its decisions to be stored. Past that, another writer has the lock.
_PATIENCE_SECONDS = 0.5
_MOST_WAITING = 50_000
_RETRY_SECONDS = 1.0
# Of the five seconds that a process takes to close.
_LAST_CHANCE_SECONDS = 3.0
_TRIM_EVERY_SECONDS = 600

logger = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    entries: Sequence[AuditEntry]
    due: float
    stored: Future[None]


class AuditLog:
    """One thread writes for all searches, several to a transaction, so that none holds a lock."""

    def __init__(self, database: Database, days_kept: int | None) -> None:
        self.writer = Background("audit logging", _RETRY_SECONDS)
        self._database = database
        self._days_kept = days_kept
        self._next_trim = 0.0
        self._lock = threading.Lock()
        self._waiting: list[_Waiting] = []
        self._count = 0

    def add(self, entries: Sequence[AuditEntry]) -> None:
        ours = _Waiting(entries, time.monotonic() + _PATIENCE_SECONDS, Future())
        with self._lock:
            if self._count >= _MOST_WAITING:
                raise UnavailableError(
                    "busy", "The audit log has fallen behind. Try again shortly."
                )
            self._waiting.append(ours)
            self._count += len(entries)
            due = self._waiting[0].due  # Once one has waited in vain, the rest do not try.
        self.writer.wake()
        wait([ours.stored], max(due - time.monotonic(), 0))

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.writer.running(self._work):
            try:
                yield
            finally:
                self._drain()

    def _drain(self) -> None:
        """Before the writer is joined: it may wait on a lock for longer than the process lasts."""
        self.writer.wake()
        if wait([one.stored for one in self._waiting[:]], _LAST_CHANCE_SECONDS).not_done:
            logger.error(
                "The store is locked or away: %d decisions may miss the audit log.", self._count
            )

    def _work(self) -> bool:
        self._store_waiting()
        return self._trim() or bool(self._waiting)

    def _store_waiting(self) -> None:
        if not (taken := self._waiting[:]):
            return
        entries = [entry for one in taken for entry in one.entries]
        try:
            with self._database.write() as write:
                for entry in entries:
                    write.log(entry)
        except StorageFullError:
            logger.error("The disk is full, so %d decisions miss the audit log.", len(entries))
        with self._lock:
            del self._waiting[: len(taken)]
            self._count -= len(entries)
        for one in taken:
            one.stored.set_result(None)

    def _trim(self) -> bool:
        """Whether there may be more to drop."""
        if self._days_kept is None or time.monotonic() < self._next_trim:
            return False
        oldest_kept = datetime.now(UTC) - timedelta(days=self._days_kept)
        with self._database.read() as connection:
            if not has_entries_before(connection, oldest_kept):
                self._next_trim = time.monotonic() + _TRIM_EVERY_SECONDS
                return False
        started = time.monotonic()
        with self._database.write() as write:
            drop_some_entries_before(write, oldest_kept)
        time.sleep(time.monotonic() - started)  # Other writers get half the time.
        return True
