"""Galleries and their settings."""

from pydantic import Field

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import PAGE_SIZE, Cursor, GalleryPath, PageSize
from faceodds.calls import Call, GalleryName, Rate
from faceodds.records import Gallery, Page, Role
from faceodds.store import galleries

router = guarded_router("Galleries", "/galleries")


class NewGallery(Call):
    name: GalleryName = Field(examples=["staff"])
    """Letters, digits, `_`, `.` and `-`, since it goes in URLs."""
    max_false_match_rate: Rate | None = Field(default=None, examples=[None])
    keep_crops: bool = True
    audit_decisions: bool = False


class GalleryChanges(Call):
    """What is left out stays as it is."""

    name: GalleryName | None = Field(default=None, examples=[None])
    max_false_match_rate: Rate | None = Field(default=None, examples=[0.0001])
    """Null goes back to the default."""
    keep_crops: bool | None = None
    """False also deletes the crops that the gallery has."""
    audit_decisions: bool | None = None


class GalleryMerge(Call):
    gallery: GalleryName = Field(examples=["visitors"])
    """The gallery to take in, which is then deleted."""


@router.get("", **documented("List the galleries that this key may use"))
@needs(Role.IDENTIFY)
def list_galleries(
    caller: CurrentCaller, cursor: Cursor = None, limit: PageSize = PAGE_SIZE
) -> Page[Gallery]:
    with caller.service.database.read() as connection:
        allowed = caller.grant.gallery_ids
        return galleries.list_galleries(connection, allowed, cursor=cursor, limit=limit)


@router.post("", status_code=201, **documented("Create a gallery", 409, 507))
@needs(Role.ADMIN)
def create_gallery(caller: CurrentCaller, new: NewGallery) -> Gallery:
    caller.require_every_gallery()
    with caller.write() as write:
        return Gallery.model_validate(galleries.create_gallery(write, **new.model_dump()))


@router.get("/{gallery}", **documented("Read a gallery's size and settings", 404))
@needs(Role.IDENTIFY)
def read_gallery(caller: CurrentCaller, gallery: GalleryPath) -> Gallery:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        return Gallery.model_validate(galleries.read_gallery(connection, gallery_id))


@router.patch("/{gallery}", **documented("Rename a gallery or change its settings", 404, 409, 507))
@needs(Role.ADMIN)
def update_gallery(caller: CurrentCaller, gallery: GalleryPath, changes: GalleryChanges) -> Gallery:
    values = changes.model_dump(exclude_none=True)
    if "max_false_match_rate" in changes.model_fields_set:
        values["max_false_match_rate"] = changes.max_false_match_rate
    with caller.write_to(gallery) as (write, row):
        return Gallery.model_validate(galleries.update_gallery(write, row, values))


@router.post("/{gallery}/merge", **documented("Merge another gallery into this one", 404, 409, 507))
@needs(Role.ADMIN)
def merge_galleries(caller: CurrentCaller, gallery: GalleryPath, other: GalleryMerge) -> Gallery:
    """People keep their ids. A label that both galleries use stops the merge: rename one first."""
    other_id = caller.gallery(other.gallery).id
    with caller.write_to(gallery) as (write, row):
        galleries.merge_galleries(write, row, galleries.read_gallery(write.connection, other_id))
    return read_gallery(caller, gallery)


@router.delete(
    "/{gallery}", status_code=204, **documented("Delete a gallery and everyone in it", 404, 507)
)
@needs(Role.ADMIN)
def delete_gallery(caller: CurrentCaller, gallery: GalleryPath) -> None:
    """The default gallery always exists, so it is emptied."""
    with caller.write_to(gallery) as (write, row):
        galleries.delete_gallery(write, row)
