"""What the caller's own key may do, so that a client can offer only that."""

from pydantic import Field

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.records import Record, Role

router = guarded_router("Keys")


class Access(Record):
    key_id: str = Field(examples=["d41f0a6c-2b7e-4c93-a1d8-905e3c7b6f24"])
    role: Role
    every_gallery: bool
    """False for a key that is tied to galleries. `/v1/galleries` lists them."""


@router.get("/key", **documented("Describe the key that makes this call"))
@needs(Role.IDENTIFY)
def describe_own_key(caller: CurrentCaller) -> Access:
    grant = caller.grant
    return Access(key_id=grant.key_id, role=grant.role, every_gallery=grant.gallery_ids is None)
