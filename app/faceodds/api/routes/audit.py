"""The audit log."""

from typing import Annotated

from fastapi import Query

from faceodds.api.guard import CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import IdQuery, PageQuery, Since, Until
from faceodds.labels import GALLERY_NAME_PATTERN
from faceodds.management.audit import list_audit
from faceodds.records import AuditEntry, AuditFilter, Page, Role

router = guarded_router("Keys")


@router.get("/audit", **documented("Read the audit log, newest first"))
@needs(Role.ADMIN, every_gallery=True)
def read_audit(
    service: CurrentService,
    paging: PageQuery,
    gallery: Annotated[str | None, Query(pattern=GALLERY_NAME_PATTERN)] = None,
    person_id: IdQuery = None,
    key_id: IdQuery = None,
    action: IdQuery = None,
    since: Since = None,
    until: Until = None,
) -> Page[AuditEntry]:
    """Which key did what, by id. It holds no labels and no face data."""
    return list_audit(
        service, AuditFilter(gallery, person_id, key_id, action, since, until), paging
    )
