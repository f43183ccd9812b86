"""Giving a source's sightings a new source, as when a file is renamed."""

from faceodds.access.gallery import OpenGallery
from faceodds.sighting_calls import SourceChange
from faceodds.sighting_records import MovedSightings
from faceodds.store.sightings import in_chunks
from faceodds.store.sources import change_source, photos_from


def move_sightings(gallery: OpenGallery, call: SourceChange) -> MovedSightings:
    """In short transactions, each of whole photos, so that other writers get their turn."""
    with gallery.read() as connection:
        photo_hashes = photos_from(connection, gallery.id, call.source)
    total = 0
    for some in in_chunks(photo_hashes):
        with gallery.write() as (write, record):
            moved = change_source(write, gallery.id, some, call.source, call.new_source)
            write.audit("move_sightings", record.name, detail=str(moved))
        total += moved
    return MovedSightings(moved=total)
