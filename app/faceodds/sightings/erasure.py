"""Erasing sightings: by filter, from a photo, and by age."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from faceodds.access.gallery import OpenGallery
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError
from faceodds.sighting_calls import SightingFilter
from faceodds.sighting_records import Erasure
from faceodds.store import sighting_lists
from faceodds.store.sighting_lists import Chosen
from faceodds.store.sightings import added_before, erase_sightings, in_chunks


def erase_sighting(gallery: OpenGallery, sighting_id: str) -> None:
    with gallery.read() as connection:
        row_ids = sighting_lists.groups_by_sighting(connection, gallery.id, [sighting_id])
    _erase(gallery, row_ids)


def erase_chosen(gallery: OpenGallery, wanted: SightingFilter | Chosen) -> Erasure:
    if wanted == SightingFilter():
        raise InvalidInputError(
            "invalid_field", "Give a filter. To erase every sighting, give a time as `until`."
        )
    with gallery.read() as connection:
        row_ids = sighting_lists.sighting_row_ids(connection, gallery.id, wanted)
    return Erasure(erased=_erase(gallery, row_ids))


def erase_expired(service: Service) -> bool:
    """Some of those that have outlasted their gallery's `sighting_days`. Says if there were any."""
    found = False
    for gallery in service.cache.galleries.values():
        if gallery.sighting_days is None:
            continue
        time = datetime.now(UTC) - timedelta(days=gallery.sighting_days)
        with service.database.read() as connection:
            row_ids = added_before(connection, gallery.id, time)
        if row_ids:
            with service.database.write() as write:
                erase_sightings(write, gallery.id, row_ids)
            found = True
    return found


def _erase(gallery: OpenGallery, row_ids: Collection[int]) -> int:
    """In short transactions, so that other writers get their turn."""
    total = 0
    for some in in_chunks(row_ids):
        with gallery.write() as (write, record):
            erased = erase_sightings(write, gallery.id, some)
            write.audit("erase_sightings", record.name, detail=str(erased))
        total += erased
    return total
