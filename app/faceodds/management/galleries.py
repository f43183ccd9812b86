"""Galleries and their settings."""

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import GalleryChanges, NewGallery
from faceodds.engine.service import Service
from faceodds.records import Gallery, Page, Paging
from faceodds.store import galleries


def list_galleries(service: Service, caller: Caller, paging: Paging) -> Page[Gallery]:
    with service.database.read() as connection:
        return galleries.list_galleries(connection, caller.grant.gallery_ids, paging)


def create_gallery(service: Service, caller: Caller, new: NewGallery) -> Gallery:
    with service.write(caller.grant.key_id) as write:
        return Gallery.model_validate(galleries.create_gallery(write, **new.model_dump()))


def read_gallery(gallery: OpenGallery) -> Gallery:
    with gallery.read() as connection:
        return Gallery.model_validate(galleries.read_gallery(connection, gallery.id))


def update_gallery(caller: Caller, name: str, changes: GalleryChanges) -> Gallery:
    gallery = caller.gallery(name)
    if changes.name not in (None, name):
        caller.require_every_gallery("Renaming")  # A clash would tell of another gallery.
    values = changes.model_dump(exclude_none=True)
    may_be_null = {"max_false_match_rate", "sighting_days"}
    values |= changes.model_dump(include=may_be_null, exclude_unset=True)
    with gallery.write() as (write, record):
        return Gallery.model_validate(galleries.update_gallery(write, record, values))


def merge_galleries(merged: OpenGallery, *, into: OpenGallery) -> Gallery:
    with into.write() as (write, kept):
        galleries.merge_galleries(write, kept, galleries.read_gallery(write.connection, merged.id))
    return read_gallery(into)


def empty_gallery(gallery: OpenGallery) -> int:
    """Gives how many people it had."""
    with gallery.write() as (write, record):
        galleries.empty_gallery(write, record)
    return record.people


def delete_gallery(gallery: OpenGallery) -> None:
    with gallery.write() as (write, record):
        galleries.delete_gallery(write, record)
