"""Queries on faces and their crops."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from faceodds.errors import ConflictError, NotFoundError
from faceodds.gallery.paging import AnyRow, read_page
from faceodds.gallery.schema import crops, faces, people
from faceodds.gallery.vectors import Vector, pack
from faceodds.gallery.write import Write
from faceodds.limits import MAX_FACES_PER_PERSON
from faceodds.records import Page, Quality, StoredFace

_DESCRIBED = select(
    faces.c.id,
    faces.c.uuid.label("face_id"),
    people.c.uuid.label("person_id"),
    people.c.label.label("person"),
    faces.c.quality,
    exists().where(crops.c.face_id == faces.c.id).label("has_crop"),
    faces.c.created_at,
).join_from(faces, people)
_VECTORS = (
    select(faces.c.id, faces.c.uuid, faces.c.features, faces.c.cues)
    .where(faces.c.person_id == bindparam("person_id"))
    .order_by(faces.c.id)
)
_OWNERS = (
    select(
        faces.c.id,
        faces.c.uuid.label("face_uuid"),
        people.c.uuid.label("person_uuid"),
        people.c.label,
        people.c.metadata,
    )
    .join_from(faces, people)
    .where(faces.c.id.in_(bindparam("ids", expanding=True)), ~people.c.suspended)
)
_INSERT = insert(faces)
_INSERT_CROP = insert(crops)


@dataclass(frozen=True)
class NewFace:
    features: Vector
    cues: Vector | None = None
    quality: Quality | None = None
    crop: bytes | None = None


def check_room_for_faces(count: int) -> None:
    if count > MAX_FACES_PER_PERSON:
        raise ConflictError(
            "too_many_faces", f"A person can have at most {MAX_FACES_PER_PERSON} faces."
        )


def add_face(write: Write, gallery: AnyRow, person: AnyRow, face: NewFace) -> str:
    row_id, face_id = write.new_id(), str(uuid.uuid4())
    values = {
        "id": row_id,
        "uuid": face_id,
        "gallery_id": gallery.id,
        "person_id": person.id,
        "features": pack(face.features),
        "cues": None if face.cues is None else pack(face.cues),
        "quality": face.quality and face.quality.model_dump(),
        "created_at": write.now,
    }
    write.connection.execute(_INSERT, values)
    if face.crop is not None and gallery.keep_crops:
        write.connection.execute(_INSERT_CROP, {"face_id": row_id, "jpeg": face.crop})
    write.added_faces[gallery.id] += 1
    write.person_changed(gallery.id, person.id)
    write.audit("enroll", gallery.name, person.uuid, face_id)
    return face_id


def vectors_of(connection: Connection, person: AnyRow) -> Sequence[AnyRow]:
    """The `id`, `uuid`, `features` and `cues` of each of the person's faces."""
    return connection.execute(_VECTORS, {"person_id": person.id}).all()


def owners_of(connection: Connection, row_ids: Sequence[int]) -> dict[int, AnyRow]:
    """Who has each face. One that is gone, or whose person is suspended, is left out."""
    return {row.id: row for row in connection.execute(_OWNERS, {"ids": row_ids})}


def read_face(
    connection: Connection, gallery_id: int, person_id: str | None, face_id: str
) -> AnyRow:
    """With no `person_id`, the face may be anybody's in the gallery."""
    query = _DESCRIBED.where(faces.c.gallery_id == gallery_id, faces.c.uuid == face_id)
    row = connection.execute(query).first()
    if row is None or person_id not in (None, row.person_id):
        raise NotFoundError("unknown_face", "There is no face with that id here.")
    return row


def list_faces(
    connection: Connection, person: AnyRow, *, cursor: str | None, limit: int
) -> Page[StoredFace]:
    query = _DESCRIBED.where(faces.c.person_id == person.id)
    return read_page(
        connection, query, faces.c.id, StoredFace.model_validate, cursor=cursor, limit=limit
    )


def read_crop(connection: Connection, face: AnyRow) -> bytes:
    jpeg = connection.execute(select(crops.c.jpeg).where(crops.c.face_id == face.id)).scalar()
    if jpeg is None:
        raise NotFoundError(
            "no_crop", "This face came as an embedding, or its gallery keeps no crops."
        )
    return bytes(jpeg)


def move_face(write: Write, gallery: AnyRow, face: AnyRow, source: AnyRow, target: AnyRow) -> None:
    if source.id == target.id:
        return
    check_room_for_faces(target.faces + 1)
    write.connection.execute(update(faces).where(faces.c.id == face.id).values(person_id=target.id))
    write.person_changed(gallery.id, source.id)
    write.person_changed(gallery.id, target.id)
    write.audit("move_face", gallery.name, target.uuid, face.face_id, detail=source.uuid)


def delete_face(write: Write, gallery: AnyRow, person: AnyRow, face: AnyRow) -> None:
    delete_faces(write, gallery.id, person.id, only=face.id)
    write.audit("delete_face", gallery.name, person.uuid, face.face_id)


def delete_faces(write: Write, gallery_id: int, person_id: int, *, only: int | None = None) -> None:
    doomed = faces.c.person_id == person_id if only is None else faces.c.id == only
    their_crops = crops.c.face_id.in_(select(faces.c.id).where(doomed))
    write.connection.execute(delete(crops).where(their_crops))
    write.added_faces[gallery_id] -= write.connection.execute(delete(faces).where(doomed)).rowcount
    write.person_changed(gallery_id, person_id)
    write.erases = True
