"""Taking jobs off the store's queue. Any process may run one."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from faceodds.engine.background import Background
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.jobs import JobState
from faceodds.process.failures import log_failure
from faceodds.store.jobs import JobKind, JobRecord, claim_job, job_that_is_due, update_job
from faceodds.store.write import Write

_REPORT_SECONDS = 1.0


class _InterruptedError(Exception):
    """This run of the job must end, through no fault of the job."""


class Run:
    """One attempt at a job. Its work calls `step` often, and writes only through `write`."""

    def __init__(self, service: Service, background: Background, job: JobRecord) -> None:
        self.service, self.job = service, job
        self._background = background
        self.gallery = self._live_gallery()
        self._reported = self._resumed = time.monotonic()

    def step(self, progress: float) -> None:
        """Gives way to requests, and raises if the job is no longer this process's to run."""
        now = time.monotonic()
        self._background.rest(now - self._resumed)
        if self._background.is_stopping:
            raise _InterruptedError
        if now - self._reported > _REPORT_SECONDS:
            # An emptied gallery gets new indexes, and the old ones must not be kept alive.
            if self._live_gallery().suspended is not self.gallery.suspended:
                raise _InterruptedError
            with self.write(progress=progress):
                self._reported = time.monotonic()
        self._resumed = time.monotonic()

    @contextmanager
    def write(self, **values: Any) -> Iterator[Write]:
        """Keep it short, so that enrollments get their turn. `values` go into the job's row."""
        with self.service.database.write() as write:
            is_ours = update_job(write, self.job, JobState.RUNNING, **values)
            if self._background.is_stopping or not is_ours:
                raise _InterruptedError
            yield write

    def _live_gallery(self) -> LiveGallery:
        cache = self.service.cache
        cache.catch_up()
        for gallery in cache.galleries.values():
            if gallery.id == self.job.gallery_id:
                return gallery
        raise _InterruptedError


# It does a job, and gives what the job's details gain.
Work = Callable[[Run], Mapping[str, Any]]


class JobRunner:
    """When the process stops, a job in hand goes back to the queue."""

    def __init__(
        self, service: Service, background: Background, work: Mapping[JobKind, Work]
    ) -> None:
        self._service = service
        self._background = background
        self._work = work

    def run_next(self) -> bool:
        if job := self._claim():
            self._run(job)
        return job is not None

    def _claim(self) -> JobRecord | None:
        with self._service.database.read() as connection:
            if job_that_is_due(connection) is None:
                return None
        # A process that cannot follow the store, such as one with an outdated model, stops here.
        self._service.cache.catch_up()
        with self._service.database.write() as write:
            return claim_job(write)

    def _run(self, job: JobRecord) -> None:
        try:
            outcome = self._work[job.kind](Run(self._service, self._background, job))
        except (_InterruptedError, UnavailableError):
            self._record(job, JobState.QUEUED, lease=None, progress=0)
        except FaceoddsError as error:
            self._record(job, JobState.FAILED, failure=error.detail)
        except Exception as error:
            log_failure(f"A gallery's {job.kind}", error)
            self._record(job, JobState.FAILED, failure="The service's log says where.")
        else:
            self._record(job, JobState.DONE, progress=1, details={**job.details, **outcome})

    def _record(self, job: JobRecord, state: JobState, **values: Any) -> None:
        with self._service.database.write() as write:
            update_job(write, job, state, **values)
