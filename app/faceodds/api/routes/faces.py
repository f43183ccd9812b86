"""The faces of a person."""

from fastapi import Response

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import PAGE_SIZE, Cursor, FacePath, GalleryPath, PageSize, PersonPath
from faceodds.api.routes.people import OtherPerson
from faceodds.records import Page, Role, StoredFace
from faceodds.store import faces
from faceodds.store.people import read_person

router = guarded_router("Faces", "/galleries/{gallery}/people/{person_id}/faces")


class JpegResponse(Response):
    media_type = "image/jpeg"


@router.get("", **documented("List a person's faces, oldest first", 404))
@needs(Role.ENROLL)
def list_faces(
    caller: CurrentCaller,
    gallery: GalleryPath,
    person_id: PersonPath,
    cursor: Cursor = None,
    limit: PageSize = PAGE_SIZE,
) -> Page[StoredFace]:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        person = read_person(connection, gallery_id, person_id)
        return faces.list_faces(connection, person, cursor=cursor, limit=limit)


@router.get("/{face_id}", **documented("Read a face's record", 404))
@needs(Role.ENROLL)
def read_face(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> StoredFace:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        face = faces.read_face(connection, gallery_id, person_id, face_id)
    return StoredFace.model_validate(face)


@router.get("/{face_id}/crop", response_class=JpegResponse, **documented("Get a face's crop", 404))
@needs(Role.ENROLL)
def read_crop(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> JpegResponse:
    """A padded, upright JPEG of the face. The photo itself is never kept."""
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        face = faces.read_face(connection, gallery_id, person_id, face_id)
        return JpegResponse(faces.read_crop(connection, face))


@router.patch("/{face_id}", **documented("Move a face to another person", 404, 409, 507))
@needs(Role.ENROLL)
def move_face(
    caller: CurrentCaller,
    gallery: GalleryPath,
    person_id: PersonPath,
    face_id: FacePath,
    target: OtherPerson,
) -> StoredFace:
    with caller.write_to(gallery) as (write, row):
        connection = write.connection
        face = faces.read_face(connection, row.id, person_id, face_id)
        source = read_person(connection, row.id, person_id)
        faces.move_face(write, row, face, source, read_person(connection, row.id, target.person_id))
        return StoredFace.model_validate(faces.read_face(connection, row.id, None, face_id))


@router.delete("/{face_id}", status_code=204, **documented("Delete a face", 404, 507))
@needs(Role.ENROLL)
def delete_face(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> None:
    """The person stays, even with no face left."""
    with caller.write_to(gallery) as (write, row):
        person = read_person(write.connection, row.id, person_id)
        face = faces.read_face(write.connection, row.id, person_id, face_id)
        faces.delete_face(write, row, person, face)
