"""Keys and the audit log."""

from typing import Annotated

from fastapi import Path, Query

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import ID_PATTERN, PAGE_SIZE, Cursor, PageSize
from faceodds.calls import KeyCall
from faceodds.labels import GALLERY_NAME_PATTERN
from faceodds.records import AuditEntry, Key, NewKey, Page, Role
from faceodds.store import keys
from faceodds.store.audit import list_audit

router = guarded_router("Keys")


@router.post("/keys", status_code=201, **documented("Create a key", 404, 409, 507))
@needs(Role.ADMIN)
def create_key(caller: CurrentCaller, call: KeyCall) -> NewKey:
    """The reply is the only place where the key is ever shown."""
    caller.require_every_gallery()
    with caller.write() as write:
        return keys.create_key(write, call)


@router.get("/keys", **documented("List the keys, without their secrets"))
@needs(Role.ADMIN)
def list_keys(
    caller: CurrentCaller, cursor: Cursor = None, limit: PageSize = PAGE_SIZE
) -> Page[Key]:
    caller.require_every_gallery()
    with caller.service.database.read() as connection:
        return keys.list_keys(connection, cursor=cursor, limit=limit)


@router.delete("/keys/{key_id}", status_code=204, **documented("Revoke a key", 404, 507))
@needs(Role.ADMIN)
def revoke_key(caller: CurrentCaller, key_id: Annotated[str, Path(pattern=ID_PATTERN)]) -> None:
    """It stops working at once, on every worker and replica."""
    caller.require_every_gallery()
    with caller.write() as write:
        keys.revoke_key(write, key_id)


@router.get("/audit", **documented("Read the audit log, newest first"))
@needs(Role.ADMIN)
def read_audit(
    caller: CurrentCaller,
    gallery: Annotated[str | None, Query(pattern=GALLERY_NAME_PATTERN)] = None,
    cursor: Cursor = None,
    limit: PageSize = PAGE_SIZE,
) -> Page[AuditEntry]:
    """Which key did what, by id. It holds no labels and no face data."""
    caller.require_every_gallery()
    with caller.service.database.read() as connection:
        return list_audit(connection, gallery, cursor=cursor, limit=limit)
