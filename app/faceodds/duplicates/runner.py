"""The thread, one in each process, that takes gallery checks off the store's queue."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from sqlalchemy import Table, insert

from faceodds.checks import CheckState
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.store.checks import check_that_is_due, claim_check, update_check
from faceodds.store.paging import AnyRow
from faceodds.store.tables import duplicate_pairs, misfits

_POLL_SECONDS = 2.0
_REPORT_SECONDS = 1.0
# While requests are being served, a check rests this many times as long as it works.
_REST_WHEN_BUSY = 3
_LONGEST_REST_SECONDS = 1.0
_ROWS_PER_WRITE = 2000

logger = logging.getLogger(__name__)


class _InterruptedError(Exception):
    """This run of the check must end, through no fault of the check."""


class CheckRunner:
    def __init__(self, service: Service, is_busy: Callable[[], bool]) -> None:
        self._service = service
        self._is_busy = is_busy
        self._awake = threading.Event()
        self._stopping = threading.Event()

    def wake(self) -> None:
        self._awake.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """On leaving, a check in hand goes back to the queue for another process or a restart."""
        thread = threading.Thread(target=self._serve, name="checker", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.wake()
            thread.join()

    def _serve(self) -> None:
        while not self._stopping.is_set():
            # With the store away nothing can be recorded, and the lease runs out by itself.
            with suppress(FaceoddsError):
                if check := self._claim():
                    self._run(check)
                    continue
            self._awake.wait(_POLL_SECONDS)
            self._awake.clear()

    def _claim(self) -> AnyRow | None:
        with self._service.database.read() as connection:
            if check_that_is_due(connection) is None:
                return None
        # A process that cannot follow the store, such as one with an outdated model, stops here.
        self._service.cache.catch_up()
        with self._service.database.write() as write:
            return claim_check(write)

    def _run(self, check: AnyRow) -> None:
        try:
            people = self._examine(check)
        except (_InterruptedError, UnavailableError):
            self._record(check, CheckState.QUEUED, lease=None, progress=0)
        except FaceoddsError as error:
            self._record(check, CheckState.FAILED, failure=error.detail)
        except Exception as error:
            # Without its message, which could quote features.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A gallery check failed with %s\n%s", type(error).__name__, frames)
            self._record(check, CheckState.FAILED, failure="The service's log says where.")
        else:
            self._record(check, CheckState.DONE, progress=1, people=people)

    def _examine(self, check: AnyRow) -> int:
        # SciPy's graphs are slow to import, and most processes never run a check.
        from faceodds.duplicates.scan import DuplicateScan

        gallery = self._gallery_of(check)
        scan = DuplicateScan(self._service.model, gallery, check.max_false_pairs)
        reported = resumed = time.monotonic()
        for progress in scan.steps():
            now = time.monotonic()
            rest = (now - resumed) * _REST_WHEN_BUSY if self._is_busy() else 0
            if self._stopping.wait(min(rest, _LONGEST_REST_SECONDS)):
                raise _InterruptedError
            if now - reported > _REPORT_SECONDS:
                # An emptied gallery gets a new index, and the old one must not be kept alive.
                emptied = self._gallery_of(check).index is not gallery.index
                if emptied or not self._record(check, CheckState.RUNNING, progress=progress):
                    raise _InterruptedError
                reported = now
            resumed = time.monotonic()
        self._store(check, duplicate_pairs, scan.pair_rows())
        self._store(check, misfits, scan.misfit_rows())
        return scan.people

    def _gallery_of(self, check: AnyRow) -> LiveGallery:
        cache = self._service.cache
        cache.catch_up()
        for gallery in cache.galleries.values():
            if gallery.id == check.gallery_id:
                return gallery
        raise _InterruptedError

    def _store(self, check: AnyRow, table: Table, findings: Iterator[dict[str, Any]]) -> None:
        """In short transactions, so that enrollments get their turn."""
        rows = ({**row, "check_id": check.id, "place": at} for at, row in enumerate(findings, 1))
        while some := list(islice(rows, _ROWS_PER_WRITE)):
            with self._service.database.write() as write:
                if self._stopping.is_set() or not update_check(write, check, CheckState.RUNNING):
                    raise _InterruptedError
                write.connection.execute(insert(table), some)

    def _record(self, check: AnyRow, state: CheckState, **values: Any) -> bool:
        """False if the check is no longer this process's to run."""
        with self._service.database.write() as write:
            return update_check(write, check, state, **values) is not None
