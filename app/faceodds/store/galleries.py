"""Queries on galleries."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from faceodds.defaults import DEFAULT_GALLERY
from faceodds.errors import ConflictError, NotFoundError
from faceodds.records import Gallery, Page, Paging
from faceodds.store.contents import LABEL
from faceodds.store.faces import erase_crops, erase_encoded
from faceodds.store.jobs import recognise_afresh
from faceodds.store.label_index import forget_labels, move_labels
from faceodds.store.people import erase_people, person_labelled
from faceodds.store.reading import read_page, typed
from faceodds.store.records import GalleryRecord
from faceodds.store.sightings import erase_every_sighting, move_sightings_to_gallery
from faceodds.store.tables import faces, galleries, people, sightings
from faceodds.store.write import Write

_BY_ID = select(galleries).where(galleries.c.id == bindparam("id"))


def unknown_gallery(name: str) -> NotFoundError:
    return NotFoundError(
        "unknown_gallery",
        f"There is no gallery {name!r}. Make it with `faceodds galleries create` or the API.",
    )


def read_gallery(connection: Connection, gallery_id: int) -> GalleryRecord:
    row = connection.execute(_BY_ID, {"id": gallery_id}).first()
    if row is None:
        raise NotFoundError("unknown_gallery", "The gallery has just been deleted.")
    return typed(GalleryRecord, row)


def find_gallery(connection: Connection, name: str) -> GalleryRecord | None:
    row = connection.execute(select(galleries).where(galleries.c.name == name)).first()
    return typed(GalleryRecord, row) if row else None


def gallery_named(connection: Connection, name: str) -> GalleryRecord:
    gallery = find_gallery(connection, name)
    if gallery is None:
        raise unknown_gallery(name)
    return gallery


def all_galleries(connection: Connection) -> list[GalleryRecord]:
    rows = connection.execute(select(galleries).order_by(galleries.c.id))
    return [typed(GalleryRecord, row) for row in rows]


def list_galleries(
    connection: Connection, only: Sequence[int] | None, paging: Paging
) -> Page[Gallery]:
    query = select(galleries) if only is None else select(galleries).where(galleries.c.id.in_(only))
    return read_page(connection, query, galleries.c.id, Gallery.model_validate, paging)


def create_gallery(
    write: Write,
    name: str,
    *,
    max_false_match_rate: float | None = None,
    keep_crops: bool = True,
    audit_decisions: bool = False,
    sighting_days: float | None = None,
    identify_keys_add_sightings: bool = False,
) -> GalleryRecord:
    _check_name_is_free(write.connection, name)
    write.catalogue_changed()
    write.audit("create_gallery", name)
    statement = insert(galleries).values(
        id=write.new_id(),
        name=name,
        people=0,
        faces=0,
        max_false_match_rate=max_false_match_rate,
        keep_crops=keep_crops,
        audit_decisions=audit_decisions,
        sighting_days=sighting_days,
        identify_keys_add_sightings=identify_keys_add_sightings,
        created_at=write.now,
    )
    return typed(GalleryRecord, write.connection.execute(statement.returning(galleries)).one())


def update_gallery(
    write: Write, gallery: GalleryRecord, values: Mapping[str, Any]
) -> GalleryRecord:
    name = values.get("name", gallery.name)
    if name != gallery.name:
        if gallery.name == DEFAULT_GALLERY:
            raise ConflictError("default_gallery", "The default gallery cannot be renamed.")
        _check_name_is_free(write.connection, name)
    if values.get("keep_crops") is False:
        erase_crops(write, gallery.id)
    write.catalogue_changed()
    write.audit("update_gallery", gallery.name, detail=None if name == gallery.name else name)
    statement = (
        update(galleries).where(galleries.c.id == gallery.id).values({**values, "name": name})
    )
    return typed(GalleryRecord, write.connection.execute(statement.returning(galleries)).one())


def merge_galleries(write: Write, kept: GalleryRecord, merged: GalleryRecord) -> None:
    if kept.id == merged.id:
        raise ConflictError("same_gallery", "A gallery cannot be merged with itself.")
    connection, theirs = write.connection, people.c.gallery_id == merged.id
    _check_labels_differ(connection, kept, merged)
    _check_photos_differ(connection, kept, merged)
    recognise_afresh(write, kept.id)
    if not kept.keep_crops:
        erase_crops(write, merged.id)
    for person_id in connection.scalars(select(people.c.id).where(theirs)).all():
        write.person_changed(kept.id, person_id)
    for table in (people, faces):
        connection.execute(
            update(table).where(table.c.gallery_id == merged.id).values(gallery_id=kept.id)
        )
    move_labels(write, source=merged.id, target=kept.id)
    move_sightings_to_gallery(write, merged, kept)
    write.added_people[kept.id] += merged.people + write.added_people[merged.id]
    write.added_faces[kept.id] += merged.faces + write.added_faces[merged.id]
    write.audit("merge_galleries", kept.name, detail=merged.name)
    delete_gallery(write, merged)


def empty_gallery(write: Write, gallery: GalleryRecord) -> None:
    erase_every_sighting(write, gallery.id)
    erase_encoded(write, faces, faces.c.gallery_id == gallery.id)
    erase_people(write, people.c.gallery_id == gallery.id)
    forget_labels(write, gallery.id)
    # A row's counts are those from before this transaction.
    write.added_people[gallery.id] = -gallery.people
    write.added_faces[gallery.id] = -gallery.faces
    write.added_sightings[gallery.id] = -gallery.sightings
    write.gallery_emptied(gallery.id)
    write.audit("empty_gallery", gallery.name)


def delete_gallery(write: Write, gallery: GalleryRecord) -> None:
    """The default gallery always exists, so it is emptied, and dated anew."""
    empty_gallery(write, gallery)
    its_row = galleries.c.id == gallery.id
    if gallery.name == DEFAULT_GALLERY:
        # By this, `scan` tells a new gallery from one whose sightings must stay erased.
        write.connection.execute(update(galleries).where(its_row).values(created_at=write.now))
    else:
        write.connection.execute(delete(galleries).where(its_row))
        write.catalogue_changed()
        write.audit("delete_gallery", gallery.name)


def _check_labels_differ(
    connection: Connection, kept: GalleryRecord, merged: GalleryRecord
) -> None:
    ours = people.alias()
    alike = exists().where(
        ours.c.gallery_id == kept.id, ours.c.label_bucket == people.c.label_bucket
    )
    suspects = select(people.c.uuid, LABEL).where(people.c.gallery_id == merged.id, alike)
    for person_id, label in connection.execute(suspects).all():
        if person_labelled(connection, kept.id, label):
            raise ConflictError(
                "person_exists",
                f"Both galleries use the label of person {person_id}. Rename one first.",
            )


def _check_photos_differ(
    connection: Connection, kept: GalleryRecord, merged: GalleryRecord
) -> None:
    ours = sightings.alias()
    same = exists().where(
        ours.c.photo_hash == sightings.c.photo_hash, ours.c.gallery_id + 0 == kept.id
    )
    shared = select(sightings.c.uuid).where(sightings.c.gallery_id == merged.id, same)
    if sighting_id := connection.scalar(shared.limit(1)):
        raise ConflictError(
            "sighting_exists",
            f"Both galleries have the photo of sighting {sighting_id}, from one source. "
            "Erase that source's sightings in one of them first.",
        )


def _check_name_is_free(connection: Connection, name: str) -> None:
    if find_gallery(connection, name):
        raise ConflictError("gallery_exists", f"There is a gallery {name!r} already.")
