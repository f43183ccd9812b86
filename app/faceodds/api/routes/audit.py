"""The audit log."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, AwareDatetime

from faceodds.api.guard import CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import ID_PATTERN, PageQuery
from faceodds.labels import GALLERY_NAME_PATTERN
from faceodds.management.audit import list_audit
from faceodds.records import AuditEntry, AuditFilter, Page, Role

router = guarded_router("Keys")


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Word = Annotated[str | None, Query(pattern=ID_PATTERN)]


@router.get("/audit", **documented("Read the audit log, newest first"))
@needs(Role.ADMIN, every_gallery=True)
def read_audit(
    service: CurrentService,
    paging: PageQuery,
    gallery: Annotated[str | None, Query(pattern=GALLERY_NAME_PATTERN)] = None,
    person_id: Word = None,
    key_id: Word = None,
    action: Word = None,
    since: Annotated[Time | None, Query(description="From this time on, with its zone.")] = None,
    until: Annotated[Time | None, Query(description="Before this time, with its zone.")] = None,
) -> Page[AuditEntry]:
    """Which key did what, by id. It holds no labels and no face data."""
    return list_audit(
        service, AuditFilter(gallery, person_id, key_id, action, since, until), paging
    )
