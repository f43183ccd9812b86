"""Reading sightings, groups and edits."""

from faceodds.access.gallery import OpenGallery
from faceodds.records import Page, Paging
from faceodds.sighting_calls import SightingFilter
from faceodds.sighting_records import Edit, Group, Sighting
from faceodds.store import edits, sighting_lists


def list_sightings(
    gallery: OpenGallery, wanted: SightingFilter, paging: Paging, *, newest_first: bool
) -> Page[Sighting]:
    with gallery.read() as connection:
        return sighting_lists.list_sightings(
            connection, gallery.id, wanted, paging, newest_first=newest_first
        )


def read_sighting(gallery: OpenGallery, sighting_id: str) -> Sighting:
    with gallery.read() as connection:
        return sighting_lists.read_sighting(connection, gallery.id, sighting_id)


def read_crop(gallery: OpenGallery, sighting_id: str) -> bytes:
    with gallery.read() as connection:
        return sighting_lists.read_sighting_crop(connection, gallery.id, sighting_id)


def list_groups(
    gallery: OpenGallery, paging: Paging, person_id: str | None, unknown: bool | None
) -> Page[Group]:
    with gallery.snapshot() as connection:
        return sighting_lists.list_groups(
            connection, gallery.id, paging, person_id=person_id, unknown=unknown
        )


def read_group(gallery: OpenGallery, group_id: str) -> Group:
    with gallery.snapshot() as connection:
        group = sighting_lists.read_group(connection, gallery.id, group_id)
        return sighting_lists.describe_group(connection, group)


def list_edits(gallery: OpenGallery, paging: Paging) -> Page[Edit]:
    with gallery.read() as connection:
        return edits.list_edits(connection, gallery.id, paging)
