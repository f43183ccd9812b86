"""The queue of background jobs. Any process may run one, under a lease that it keeps renewing."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeVar

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from faceodds.errors import NotFoundError
from faceodds.jobs import Job, JobState
from faceodds.records import Page, Paging
from faceodds.store.reading import read_page, typed
from faceodds.store.records import GalleryRecord
from faceodds.store.tables import jobs
from faceodds.store.write import Write

JOBS_KEPT = 3  # of each kind, in each gallery
LEASE = timedelta(seconds=30)
MOST_DEATHS = 3
# In a grouping's details: the faces up to this id have been sought among the unnamed sightings.
RECOGNISED_UP_TO = "recognised_up_to"

JobKind = Literal["check", "grouping"]
SomeJob = TypeVar("SomeJob", bound=Job)

_OPEN_STATES = JobState.QUEUED.value, JobState.RUNNING.value
_OPEN = select(jobs).where(jobs.c.state.in_(_OPEN_STATES)).order_by(jobs.c.id)


@dataclass(frozen=True)
class JobRecord:
    id: int
    uuid: str
    gallery_id: int
    kind: JobKind
    details: dict[str, Any]
    state: str
    progress: float
    lease: int | None
    deaths: int
    failure: str | None
    created_at: datetime
    updated_at: datetime

    def public(self, form: type[SomeJob]) -> SomeJob:
        finished_at = None if self.state in _OPEN_STATES else self.updated_at
        named = {f"{self.kind}_id": self.uuid, "finished_at": finished_at}
        return form.model_validate(vars(self) | self.details | named)


def open_jobs(connection: Connection, gallery_id: int, kind: JobKind) -> list[JobRecord]:
    rows = connection.execute(_OPEN.where(_of(gallery_id, kind)))
    return [typed(JobRecord, row) for row in rows]


def latest_done_job(connection: Connection, gallery_id: int, kind: JobKind) -> JobRecord | None:
    done = select(jobs).where(_of(gallery_id, kind), jobs.c.state == JobState.DONE.value)
    row = connection.execute(done.order_by(jobs.c.id.desc()).limit(1)).first()
    return typed(JobRecord, row) if row else None


def recognise_afresh(write: Write, gallery_id: int) -> None:
    """Old faces can match anew, so the next grouping must seek them all."""
    if last := latest_done_job(write.connection, gallery_id, "grouping"):
        details = last.details | {RECOGNISED_UP_TO: 0}
        write.connection.execute(update(jobs).filter_by(id=last.id).values(details=details))


def queue_job(
    write: Write, gallery: GalleryRecord, kind: JobKind, details: Mapping[str, Any]
) -> JobRecord:
    connection = write.connection
    newest = select(jobs.c.id).where(_of(gallery.id, kind)).order_by(jobs.c.id.desc())
    outdated = connection.scalars(newest).all()[JOBS_KEPT - 1 :]
    connection.execute(delete(jobs).where(jobs.c.id.in_(outdated)))
    statement = insert(jobs).values(
        id=write.new_id(),
        uuid=str(uuid.uuid4()),
        gallery_id=gallery.id,
        kind=kind,
        details=details,
        state=JobState.QUEUED.value,
        progress=0,
        deaths=0,
        created_at=write.now,
        updated_at=write.now,
    )
    return typed(JobRecord, connection.execute(statement.returning(jobs)).one())


def read_job(connection: Connection, gallery_id: int, kind: JobKind, job_id: str) -> JobRecord:
    query = select(jobs).where(_of(gallery_id, kind), jobs.c.uuid == job_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(
            f"unknown_{kind}",
            f"This gallery has no {kind} with that id. Only its latest {JOBS_KEPT} are kept.",
        )
    return typed(JobRecord, row)


def list_jobs(
    connection: Connection, gallery_id: int, kind: JobKind, form: type[SomeJob], paging: Paging
) -> Page[SomeJob]:
    return read_page(
        connection,
        select(jobs).where(_of(gallery_id, kind)),
        jobs.c.id,
        lambda row: typed(JobRecord, row).public(form),
        paging,
        newest_first=True,
    )


def delete_job(write: Write, gallery_id: int, kind: JobKind, job_id: str) -> None:
    """A check's findings go with it, and whoever runs the job loses the lease."""
    job = read_job(write.connection, gallery_id, kind, job_id)
    write.connection.execute(delete(jobs).where(jobs.c.id == job.id))


def job_that_is_due(connection: Connection) -> JobRecord | None:
    """Jobs run one at a time across all processes, in the order asked for."""
    job = connection.execute(_OPEN.limit(1)).first()
    if job and (job.lease is None or job.updated_at < datetime.now(UTC) - LEASE):
        return typed(JobRecord, job)
    return None


def claim_job(write: Write) -> JobRecord | None:
    """Take a new lease on the job that is due."""
    job = job_that_is_due(write.connection)
    if job is None:
        return None
    deaths = job.deaths + (job.lease is not None)
    if deaths >= MOST_DEATHS:
        failure = f"The process that ran the {job.kind} died {MOST_DEATHS} times."
        update_job(write, job, JobState.FAILED, failure=failure)
        return None
    return update_job(write, job, JobState.RUNNING, lease=write.new_id(), deaths=deaths, progress=0)


def update_job(write: Write, job: JobRecord, state: JobState, **values: Any) -> JobRecord | None:
    """Also renews the lease. None means that the job was deleted or taken over."""
    statement = (
        update(jobs)
        .where(jobs.c.id == job.id, jobs.c.lease == job.lease)
        .values(state=state.value, updated_at=write.now, **values)
    )
    row = write.connection.execute(statement.returning(jobs)).first()
    return typed(JobRecord, row) if row else None


def _of(gallery_id: int, kind: JobKind) -> ColumnElement[bool]:
    return (jobs.c.gallery_id == gallery_id) & (jobs.c.kind == kind)
