"""Queries on faces and their crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, select, update

from faceodds.errors import ConflictError, NotFoundError
from faceodds.limits import MAX_FACES_PER_PERSON
from faceodds.records import Page, Paging, Quality, StoredFace
from faceodds.store.contents import (
    CROP,
    CROPS,
    EMBEDDING,
    LABEL,
    METADATA,
    SIGHTING_CROP,
    VECTORS,
    padded,
)
from faceodds.store.embeddings import Vector, pack
from faceodds.store.reading import read_page, typed
from faceodds.store.records import GalleryRecord, PersonRecord
from faceodds.store.tables import faces, people, sightings
from faceodds.store.write import Write

_DESCRIBED = select(
    faces.c.id,
    faces.c.uuid.label("face_id"),
    people.c.uuid.label("person_id"),
    LABEL.label("person"),
    faces.c.quality,
    faces.c.crop_slot.is_not(None).label("has_crop"),
    faces.c.created_at,
).join_from(faces, people)
_ENROLLED = (
    select(faces.c.uuid, faces.c.photo_hash, EMBEDDING, faces.c.cues)
    .where(faces.c.person_id == bindparam("person_id"))
    .order_by(faces.c.id)
)
_OWNERS = (
    select(
        faces.c.id,
        faces.c.uuid.label("face_id"),
        people.c.uuid.label("person_id"),
        LABEL.label("person"),
        METADATA,
        people.c.suspended,
    )
    .join_from(faces, people)
    .where(
        faces.c.id.in_(bindparam("ids", expanding=True)),
        # Adding zero keeps the planner from walking the whole gallery by its index.
        people.c.gallery_id + 0 == bindparam("gallery_id"),
    )
)


@dataclass(frozen=True)
class NewFace:
    """The last three are given only for a face that comes from another store."""

    embedding: Vector
    cues: Vector | None = None
    quality: Quality | None = None
    crop: bytes | None = None
    photo_hash: int | None = None
    id: int | None = None
    uuid: str | None = None
    created_at: datetime | None = None


class EnrolledFace(NamedTuple):
    """Its embedding and cues are packed, as `templates_of` takes them."""

    uuid: str
    photo_hash: int | None
    embedding: bytes
    cues: bytes | None


@dataclass(frozen=True)
class Owner:
    person: str
    person_id: str
    face_id: str
    metadata: dict[str, Any]
    suspended: bool


def has_any_embedding(connection: Connection) -> bool:
    return any(connection.scalar(select(select(table).exists())) for table in (faces, sightings))


def check_room_for_faces(count: int) -> None:
    if count > MAX_FACES_PER_PERSON:
        raise ConflictError(
            "too_many_faces", f"A person can have at most {MAX_FACES_PER_PERSON} faces."
        )


def add_faces(
    write: Write, gallery: GalleryRecord, owned: Sequence[tuple[int, NewFace]]
) -> list[str]:
    """Each face with its person's row id. The caller audits."""
    encoded = encoded_columns(write, gallery, [face for _, face in owned])
    rows = [row | {"person_id": one[0]} for row, one in zip(encoded, owned, strict=True)]
    write.insert(faces, rows)
    write.added_faces[gallery.id] += len(rows)
    for person_id, _ in owned:
        write.person_changed(gallery.id, person_id)
    return [row["uuid"] for row in encoded]


def encoded_columns(
    write: Write, gallery: GalleryRecord, new: Sequence[NewFace]
) -> list[dict[str, Any]]:
    """Fills their slots, and gives what a row of `faces` and one of `sightings` have in common."""
    embeddings = VECTORS.fill(write, [pack(face.embedding) for face in new])
    crops = CROPS.fill(
        write, [padded(face.crop) if face.crop and gallery.keep_crops else None for face in new]
    )
    return [
        {
            "id": face.id or write.new_id(),
            "uuid": face.uuid or str(uuid4()),
            "gallery_id": gallery.id,
            "features_slot": embedding,
            "cues": None if face.cues is None else pack(face.cues),
            "quality": face.quality and face.quality.model_dump(),
            "crop_slot": crop,
            "photo_hash": face.photo_hash,
            "created_at": face.created_at or write.now,
        }
        for face, embedding, crop in zip(new, embeddings, crops, strict=True)
    ]


def faces_of(connection: Connection, person: PersonRecord) -> list[EnrolledFace]:
    """Oldest first."""
    return [EnrolledFace(*row) for row in connection.execute(_ENROLLED, {"person_id": person.id})]


def owners_of(connection: Connection, gallery_id: int, row_ids: Sequence[int]) -> dict[int, Owner]:
    """Who has each face. One that is no longer in the gallery is left out."""
    rows = connection.execute(_OWNERS, {"gallery_id": gallery_id, "ids": row_ids})
    return {row.id: typed(Owner, row) for row in rows}


def read_face(
    connection: Connection, gallery_id: int, person_id: str | None, face_id: str
) -> StoredFace:
    """With no `person_id`, the face may be anybody's in the gallery."""
    query = _DESCRIBED.where(faces.c.gallery_id == gallery_id, faces.c.uuid == face_id)
    row = connection.execute(query).first()
    if row is None or person_id not in (None, row.person_id):
        raise NotFoundError("unknown_face", "There is no face with that id here.")
    return StoredFace.model_validate(row)


def list_faces(connection: Connection, person: PersonRecord, paging: Paging) -> Page[StoredFace]:
    query = _DESCRIBED.where(faces.c.person_id == person.id)
    return read_page(connection, query, faces.c.id, StoredFace.model_validate, paging)


def read_crop(connection: Connection, face: StoredFace) -> bytes:
    jpeg = connection.execute(
        select(CROP).select_from(faces).where(faces.c.uuid == face.face_id)
    ).scalar()
    if jpeg is None:
        raise NotFoundError(
            "no_crop", "This face came as an embedding, or its gallery keeps no crops."
        )
    return bytes(jpeg)


def read_crops(connection: Connection, gallery_id: int, ids: Sequence[str]) -> dict[str, bytes]:
    """Of faces and of sightings."""
    found: dict[str, bytes] = {}
    for table, crop in ((faces, CROP), (sightings, SIGHTING_CROP)):
        # Adding zero keeps the planner from walking the whole gallery by its index.
        wanted = table.c.uuid.in_(ids) & (table.c.gallery_id + 0 == gallery_id)
        rows = connection.execute(select(table.c.uuid, crop).where(wanted))
        found |= {row.uuid: row.crop for row in rows if row.crop}
    return found


def move_face(
    write: Write,
    gallery: GalleryRecord,
    face: StoredFace,
    source: PersonRecord,
    target: PersonRecord,
) -> None:
    if source.id == target.id:
        return
    check_room_for_faces(target.faces + 1)
    write.connection.execute(
        update(faces).where(faces.c.uuid == face.face_id).values(person_id=target.id)
    )
    write.person_changed(gallery.id, source.id)
    write.person_changed(gallery.id, target.id)
    write.audit("move_face", gallery.name, target.uuid, face.face_id, detail=source.uuid)


def delete_face(
    write: Write, gallery: GalleryRecord, person: PersonRecord, face: StoredFace
) -> None:
    delete_faces(write, gallery.id, person.id, only=face.face_id)
    write.audit("delete_face", gallery.name, person.uuid, face.face_id)


def delete_faces(write: Write, gallery_id: int, person_id: int, *, only: str | None = None) -> None:
    doomed = faces.c.person_id == person_id if only is None else faces.c.uuid == only
    write.added_faces[gallery_id] -= erase_encoded(write, faces, doomed)
    write.person_changed(gallery_id, person_id)


def erase_encoded(write: Write, table: Table, doomed: ColumnElement[bool]) -> int:
    """Rows of `faces` or `sightings`. Gives their number. The caller keeps the counts and logs."""
    CROPS.erase(write, select(table.c.crop_slot).where(doomed))
    VECTORS.erase(write, select(table.c.features_slot).where(doomed))
    if write.state.next_encoder is not None:
        VECTORS.erase(write, select(table.c.next_features_slot).where(doomed))
    return write.connection.execute(delete(table).where(doomed)).rowcount


def erase_crops(write: Write, gallery_id: int) -> None:
    for table in (faces, sightings):
        cropped = (table.c.gallery_id == gallery_id) & table.c.crop_slot.is_not(None)
        CROPS.erase(write, select(table.c.crop_slot).where(cropped))
        write.connection.execute(update(table).where(cropped).values(crop_slot=None))
