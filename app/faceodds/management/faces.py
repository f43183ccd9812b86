"""The faces of a gallery's people. Where `person_id` is None, the face may be anybody's."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress

from faceodds.access.gallery import OpenGallery
from faceodds.errors import NotFoundError
from faceodds.records import Crops, Page, Paging, StoredFace
from faceodds.store import faces
from faceodds.store.people import read_person
from faceodds.store.records import GalleryRecord
from faceodds.store.write import Write


def list_faces(gallery: OpenGallery, person_id: str, paging: Paging) -> Page[StoredFace]:
    with gallery.read() as connection:
        return faces.list_faces(connection, read_person(connection, gallery.id, person_id), paging)


def read_face(gallery: OpenGallery, person_id: str, face_id: str) -> StoredFace:
    with gallery.read() as connection:
        return faces.read_face(connection, gallery.id, person_id, face_id)


def read_crop(gallery: OpenGallery, person_id: str | None, face_id: str) -> bytes:
    with gallery.read() as connection:
        face = faces.read_face(connection, gallery.id, person_id, face_id)
        return faces.read_crop(connection, face)


def read_crops(gallery: OpenGallery, ids: Sequence[str]) -> Crops:
    with gallery.read() as connection:
        found = faces.read_crops(connection, gallery.id, ids)
    return Crops(jpegs={its: base64.b64encode(jpeg).decode() for its, jpeg in found.items()})


def move_face(gallery: OpenGallery, person_id: str, face_id: str, *, to: str) -> StoredFace:
    with gallery.write() as (write, record):
        connection = write.connection
        face = faces.read_face(connection, gallery.id, person_id, face_id)
        source, target = (read_person(connection, gallery.id, one) for one in (person_id, to))
        faces.move_face(write, record, face, source, target)
        return faces.read_face(connection, gallery.id, None, face_id)


def delete_face(gallery: OpenGallery, person_id: str | None, face_id: str) -> StoredFace:
    with gallery.write() as (write, record):
        if person_id is not None:
            read_person(write.connection, gallery.id, person_id)  # An unknown one is told first.
        return _delete(write, record, person_id, face_id)


def delete_faces(gallery: OpenGallery, face_ids: Iterable[str]) -> list[StoredFace]:
    """Unknown ids are passed over."""
    deleted = []
    with gallery.write() as (write, record):
        for face_id in face_ids:
            with suppress(NotFoundError):
                deleted.append(_delete(write, record, None, face_id))
    return deleted


def _delete(
    write: Write, gallery: GalleryRecord, person_id: str | None, face_id: str
) -> StoredFace:
    face = faces.read_face(write.connection, gallery.id, person_id, face_id)
    faces.delete_face(
        write, gallery, read_person(write.connection, gallery.id, face.person_id), face
    )
    return face
