"""Keys."""

from typing import Annotated

from fastapi import Path

from faceodds.api.guard import CurrentCaller, CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import PageQuery
from faceodds.calls import KeyCall, KeyRotation
from faceodds.labels import ID_PATTERN
from faceodds.management import keys
from faceodds.records import Access, Key, NewKey, Page, Role

KeyPath = Annotated[str, Path(pattern=ID_PATTERN)]

router = guarded_router("Keys")


@router.post("/keys", status_code=201, **documented("Create a key"))
@needs(Role.ADMIN, every_gallery=True)
def create_key(service: CurrentService, caller: CurrentCaller, call: KeyCall) -> NewKey:
    """The reply is the only place where the key is ever shown."""
    return keys.create_key(service, caller, call)


@router.get("/keys", **documented("List the keys, without their secrets"))
@needs(Role.ADMIN, every_gallery=True)
def list_keys(service: CurrentService, paging: PageQuery) -> Page[Key]:
    return keys.list_keys(service, paging)


@router.post("/keys/{key_id}/rotate", status_code=201, **documented("Rotate a key"))
@needs(Role.ADMIN, every_gallery=True)
def rotate_key(
    service: CurrentService,
    caller: CurrentCaller,
    key_id: KeyPath,
    rotation: KeyRotation | None = None,
) -> NewKey:
    """Makes a key with the same name and rights, and ends the old one after `grace_seconds`.

    If the data directory's key file holds the old key, it gets the new one.
    """
    return keys.rotate_key(service, caller, key_id, rotation or KeyRotation())


@router.delete("/keys/{key_id}", status_code=204, **documented("Revoke a key"))
@needs(Role.ADMIN, every_gallery=True)
def revoke_key(service: CurrentService, caller: CurrentCaller, key_id: KeyPath) -> None:
    """It stops working at once, on every worker and replica."""
    keys.revoke_key(service, caller, key_id)


@router.get("/key", **documented("Describe the key that makes this call"))
@needs(Role.IDENTIFY)
def describe_own_key(caller: CurrentCaller) -> Access:
    grant = caller.grant
    return Access(key_id=grant.key_id, role=grant.role, every_gallery=grant.gallery_ids is None)
