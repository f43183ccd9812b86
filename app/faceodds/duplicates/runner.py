"""Taking gallery checks off the store's queue. Any process may run one."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

from faceodds.checks import CheckState
from faceodds.engine.background import Background
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.process.failures import log_failure
from faceodds.store.checks import CheckRecord, check_that_is_due, claim_check, update_check
from faceodds.store.findings import Finding, add_findings

_REPORT_SECONDS = 1.0
_ROWS_PER_WRITE = 2000


class _InterruptedError(Exception):
    """This run of the check must end, through no fault of the check."""


class CheckRunner:
    """When the process stops, a check in hand goes back to the queue."""

    def __init__(self, service: Service, background: Background) -> None:
        self._service = service
        self._background = background

    def run_next(self) -> bool:
        if check := self._claim():
            self._run(check)
        return check is not None

    def _claim(self) -> CheckRecord | None:
        with self._service.database.read() as connection:
            if check_that_is_due(connection) is None:
                return None
        # A process that cannot follow the store, such as one with an outdated model, stops here.
        self._service.cache.catch_up()
        with self._service.database.write() as write:
            return claim_check(write)

    def _run(self, check: CheckRecord) -> None:
        try:
            people = self._scan(check)
        except (_InterruptedError, UnavailableError):
            self._record(check, CheckState.QUEUED, lease=None, progress=0)
        except FaceoddsError as error:
            self._record(check, CheckState.FAILED, failure=error.detail)
        except Exception as error:
            log_failure("A gallery check", error)
            self._record(check, CheckState.FAILED, failure="The service's log says where.")
        else:
            self._record(check, CheckState.DONE, progress=1, people=people)

    def _scan(self, check: CheckRecord) -> int:
        # SciPy's graphs are slow to import, and most processes never run a check.
        from faceodds.duplicates.scan import DuplicateScan

        gallery = self._gallery_of(check)
        scan = DuplicateScan(self._service.model, gallery, check.max_false_pairs)
        reported = resumed = time.monotonic()
        for progress in scan.steps():
            now = time.monotonic()
            self._background.rest(now - resumed)
            if self._background.is_stopping:
                raise _InterruptedError
            if now - reported > _REPORT_SECONDS:
                # An emptied gallery gets a new index, and the old one must not be kept alive.
                emptied = self._gallery_of(check).index is not gallery.index
                if emptied or not self._record(check, CheckState.RUNNING, progress=progress):
                    raise _InterruptedError
                reported = now
            resumed = time.monotonic()
        self._store(check, scan.pairs())
        self._store(check, scan.misfits())
        return scan.people

    def _gallery_of(self, check: CheckRecord) -> LiveGallery:
        cache = self._service.cache
        cache.catch_up()
        for gallery in cache.galleries.values():
            if gallery.id == check.gallery_id:
                return gallery
        raise _InterruptedError

    def _store(self, check: CheckRecord, findings: Iterator[Finding]) -> None:
        """In short transactions, so that enrollments get their turn."""
        placed = enumerate(findings, 1)
        while some := list(islice(placed, _ROWS_PER_WRITE)):
            with self._service.database.write() as write:
                is_ours = update_check(write, check, CheckState.RUNNING)
                if self._background.is_stopping or not is_ours:
                    raise _InterruptedError
                add_findings(write, check, some)

    def _record(self, check: CheckRecord, state: CheckState, **values: Any) -> bool:
        """False if the check is no longer this process's to run."""
        with self._service.database.write() as write:
            return update_check(write, check, state, **values) is not None
