"""Reading and trimming the audit log. `Write.audit` adds to it."""

from datetime import datetime

from sqlalchemy import Connection, delete, select

from faceodds.records import AuditEntry, AuditFilter, Page, Paging
from faceodds.store.reading import read_page
from faceodds.store.tables import audit
from faceodds.store.write import Write

_ROWS_PER_WRITE = 2000


def list_audit(connection: Connection, wanted: AuditFilter, paging: Paging) -> Page[AuditEntry]:
    given = {name: value for name, value in wanted._asdict().items() if value is not None}
    query = select(audit)
    if since := given.pop("since", None):
        query = query.where(audit.c.at >= since)
    if until := given.pop("until", None):
        query = query.where(audit.c.at < until)
    query = query.filter_by(**given)
    return read_page(
        connection, query, audit.c.id, AuditEntry.model_validate, paging, newest_first=True
    )


def has_entries_before(connection: Connection, time: datetime) -> bool:
    return bool(connection.scalar(select(select(audit).where(audit.c.at < time).exists())))


def drop_some_entries_before(write: Write, time: datetime) -> None:
    """Few enough to keep no other writer waiting."""
    oldest = select(audit.c.id).where(audit.c.at < time).order_by(audit.c.at).limit(_ROWS_PER_WRITE)
    write.connection.execute(delete(audit).where(audit.c.id.in_(oldest.correlate(None))))
