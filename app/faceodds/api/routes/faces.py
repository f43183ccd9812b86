"""The faces of a person."""

from fastapi import Response

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import FacePath, GalleryPath, PageQuery, PersonPath
from faceodds.api.routes.people import OtherPerson
from faceodds.management import faces
from faceodds.records import Page, Role, StoredFace

router = guarded_router("Faces", "/galleries/{gallery}/people/{person_id}/faces")


class JpegResponse(Response):
    media_type = "image/jpeg"


@router.get("", **documented("List a person's faces, oldest first"))
@needs(Role.ENROLL)
def list_faces(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, paging: PageQuery
) -> Page[StoredFace]:
    return faces.list_faces(caller.gallery(gallery), person_id, paging)


@router.get("/{face_id}", **documented("Read a face's record"))
@needs(Role.ENROLL)
def read_face(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> StoredFace:
    return faces.read_face(caller.gallery(gallery), person_id, face_id)


@router.get("/{face_id}/crop", response_class=JpegResponse, **documented("Get a face's crop"))
@needs(Role.ENROLL)
def read_crop(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> JpegResponse:
    """A padded, upright JPEG of the face. The photo itself is never kept."""
    return JpegResponse(faces.read_crop(caller.gallery(gallery), person_id, face_id))


@router.patch("/{face_id}", **documented("Move a face to another person"))
@needs(Role.ENROLL)
def move_face(
    caller: CurrentCaller,
    gallery: GalleryPath,
    person_id: PersonPath,
    face_id: FacePath,
    target: OtherPerson,
) -> StoredFace:
    return faces.move_face(caller.gallery(gallery), person_id, face_id, to=target.person_id)


@router.delete("/{face_id}", status_code=204, **documented("Delete a face"))
@needs(Role.ENROLL)
def delete_face(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, face_id: FacePath
) -> None:
    """The person stays, even with no face left."""
    faces.delete_face(caller.gallery(gallery), person_id, face_id)
