"""The queue of gallery checks. Any process may run one, under a lease that it keeps renewing."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, case, delete, insert, select, update

from faceodds.checks import Check, CheckState
from faceodds.errors import ConflictError, NotFoundError
from faceodds.records import Page, Paging
from faceodds.store.reading import AnyRow, read_page, typed
from faceodds.store.records import GalleryRecord
from faceodds.store.tables import checks, duplicate_pairs, misfits
from faceodds.store.write import Write

CHECKS_KEPT = 3
LEASE = timedelta(seconds=30)
MOST_DEATHS = 3

_OPEN = checks.c.state.in_((CheckState.QUEUED.value, CheckState.RUNNING.value))
_CHECKS = select(
    checks,
    checks.c.uuid.label("check_id"),
    case((~_OPEN, checks.c.updated_at)).label("finished_at"),
)
_OLDEST_OPEN = select(checks).where(_OPEN).order_by(checks.c.id).limit(1)


@dataclass(frozen=True)
class CheckRecord:
    """What it takes to run a check, and to read its findings."""

    id: int
    uuid: str
    gallery_id: int
    max_false_pairs: float
    state: str
    lease: int | None
    deaths: int


def queue_check(write: Write, gallery: GalleryRecord, max_false_pairs: float) -> Check:
    """A repeat gets the check that is already under way, so a retry is safe."""
    connection, its_own = write.connection, checks.c.gallery_id == gallery.id
    if under_way := connection.execute(_CHECKS.where(its_own, _OPEN)).first():
        if under_way.max_false_pairs != max_false_pairs:
            raise ConflictError(
                "check_in_progress",
                f"The check {under_way.uuid} of this gallery, with another budget, is not over. "
                "Wait for it, or delete it.",
            )
        return Check.model_validate(under_way)
    newest = select(checks.c.id).where(its_own).order_by(checks.c.id.desc())
    outdated = connection.scalars(newest).all()[CHECKS_KEPT - 1 :]
    connection.execute(delete(checks).where(checks.c.id.in_(outdated)))
    check_id = str(uuid.uuid4())
    connection.execute(
        insert(checks).values(
            id=write.new_id(),
            uuid=check_id,
            gallery_id=gallery.id,
            max_false_pairs=max_false_pairs,
            state=CheckState.QUEUED.value,
            progress=0,
            deaths=0,
            created_at=write.now,
            updated_at=write.now,
        )
    )
    write.audit("check_gallery", gallery.name, detail=check_id)
    return read_check(connection, gallery.id, check_id)


def read_check(connection: Connection, gallery_id: int, check_id: str) -> Check:
    return Check.model_validate(_row(connection, gallery_id, check_id))


def read_done_check(connection: Connection, gallery_id: int, check_id: str) -> CheckRecord:
    check = typed(CheckRecord, _row(connection, gallery_id, check_id))
    if check.state != CheckState.DONE:
        raise ConflictError("check_not_done", f"The check has no findings: it is {check.state}.")
    return check


def list_checks(connection: Connection, gallery_id: int, paging: Paging) -> Page[Check]:
    return read_page(
        connection,
        _CHECKS.where(checks.c.gallery_id == gallery_id),
        checks.c.id,
        Check.model_validate,
        paging,
        newest_first=True,
    )


def delete_check(write: Write, gallery_id: int, check_id: str) -> None:
    """Its findings go with it, and whoever runs it loses the lease."""
    check = _row(write.connection, gallery_id, check_id)
    write.connection.execute(delete(checks).where(checks.c.id == check.id))


def check_that_is_due(connection: Connection) -> CheckRecord | None:
    """Checks run one at a time across all processes, in the order asked for."""
    check = connection.execute(_OLDEST_OPEN).first()
    if check and (check.lease is None or check.updated_at < datetime.now(UTC) - LEASE):
        return typed(CheckRecord, check)
    return None


def claim_check(write: Write) -> CheckRecord | None:
    """Take a new lease on the check that is due, with whatever an earlier run left cleared."""
    check = check_that_is_due(write.connection)
    if check is None:
        return None
    for table in (duplicate_pairs, misfits):
        write.connection.execute(delete(table).where(table.c.check_id == check.id))
    deaths = check.deaths + (check.lease is not None)
    if deaths >= MOST_DEATHS:
        failure = f"The process that ran the check died {MOST_DEATHS} times."
        update_check(write, check, CheckState.FAILED, failure=failure)
        return None
    return update_check(
        write, check, CheckState.RUNNING, lease=write.new_id(), deaths=deaths, progress=0
    )


def update_check(
    write: Write, check: CheckRecord, state: CheckState, **values: Any
) -> CheckRecord | None:
    """Also renews the lease. None means that the check was deleted or taken over."""
    statement = (
        update(checks)
        .where(checks.c.id == check.id, checks.c.lease == check.lease)
        .values(state=state.value, updated_at=write.now, **values)
    )
    row = write.connection.execute(statement.returning(checks)).first()
    return typed(CheckRecord, row) if row else None


def _row(connection: Connection, gallery_id: int, check_id: str) -> AnyRow:
    query = _CHECKS.where(checks.c.gallery_id == gallery_id, checks.c.uuid == check_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(
            "unknown_check",
            f"This gallery has no check with that id. Only its latest {CHECKS_KEPT} are kept.",
        )
    return row
