"""The audit log."""

from faceodds.engine.service import Service
from faceodds.records import AuditEntry, AuditFilter, Page, Paging
from faceodds.store import audit


def list_audit(service: Service, wanted: AuditFilter, paging: Paging) -> Page[AuditEntry]:
    with service.database.read() as connection:
        return audit.list_audit(connection, wanted, paging)
