"""What the caller's own key may do, so that a client can offer only that."""

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.records import Access, Role

router = guarded_router("Keys")


@router.get("/key", **documented("Describe the key that makes this call"))
@needs(Role.IDENTIFY)
def describe_own_key(caller: CurrentCaller) -> Access:
    grant = caller.grant
    return Access(key_id=grant.key_id, role=grant.role, every_gallery=grant.gallery_ids is None)
