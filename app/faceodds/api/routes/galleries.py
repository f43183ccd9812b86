"""Galleries and their settings."""

from pydantic import Field

from faceodds.api.guard import CurrentCaller, CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import GalleryPath, PageQuery
from faceodds.calls import Call, GalleryChanges, GalleryName, NewGallery
from faceodds.management import galleries
from faceodds.records import Gallery, Page, Role

router = guarded_router("Galleries", "/galleries")


class GalleryMerge(Call):
    gallery: GalleryName = Field(examples=["visitors"])
    """The gallery to take in, which is then deleted."""


@router.get("", **documented("List the galleries that this key may use"))
@needs(Role.IDENTIFY)
def list_galleries(
    service: CurrentService, caller: CurrentCaller, paging: PageQuery
) -> Page[Gallery]:
    return galleries.list_galleries(service, caller, paging)


@router.post("", status_code=201, **documented("Create a gallery"))
@needs(Role.ADMIN, every_gallery=True)
def create_gallery(service: CurrentService, caller: CurrentCaller, new: NewGallery) -> Gallery:
    return galleries.create_gallery(service, caller, new)


@router.get("/{gallery}", **documented("Read a gallery's size and settings"))
@needs(Role.IDENTIFY)
def read_gallery(caller: CurrentCaller, gallery: GalleryPath) -> Gallery:
    return galleries.read_gallery(caller.gallery(gallery))


@router.patch("/{gallery}", **documented("Rename a gallery or change its settings"))
@needs(Role.ADMIN)
def update_gallery(caller: CurrentCaller, gallery: GalleryPath, changes: GalleryChanges) -> Gallery:
    return galleries.update_gallery(caller, gallery, changes)


@router.post("/{gallery}/merge", **documented("Merge another gallery into this one"))
@needs(Role.ADMIN)
def merge_galleries(caller: CurrentCaller, gallery: GalleryPath, other: GalleryMerge) -> Gallery:
    """People keep their ids. A label that both galleries use stops the merge: rename one first.
    So does a photo of which both have sightings."""
    return galleries.merge_galleries(caller.gallery(other.gallery), into=caller.gallery(gallery))


@router.delete("/{gallery}", status_code=204, **documented("Delete a gallery and everyone in it"))
@needs(Role.ADMIN)
def delete_gallery(caller: CurrentCaller, gallery: GalleryPath) -> None:
    """The default gallery always exists, so it is emptied."""
    galleries.delete_gallery(caller.gallery(gallery))
