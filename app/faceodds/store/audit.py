"""Reading the audit log. `Write.audit` adds to it."""

from sqlalchemy import Connection, select

from faceodds.records import AuditEntry, Page, Paging
from faceodds.store.reading import read_page
from faceodds.store.tables import audit


def list_audit(connection: Connection, gallery: str | None, paging: Paging) -> Page[AuditEntry]:
    query = select(audit) if gallery is None else select(audit).where(audit.c.gallery == gallery)
    return read_page(
        connection, query, audit.c.id, AuditEntry.model_validate, paging, newest_first=True
    )
