"""The faces of a person."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Query, Request, Response

from faceodds.access.caller import Caller
from faceodds.api.bodies import receive_call
from faceodds.api.guard import CurrentCaller, guarded_router, needs, reply_from_worker
from faceodds.api.openapi import documented
from faceodds.api.parameters import FacePath, GalleryPath, PageQuery, PersonPath, id_list_pattern
from faceodds.api.routes.people import OtherPerson
from faceodds.calls import NewFaceCall
from faceodds.engine.service import Service
from faceodds.limits import MAX_CROPS_AT_ONCE
from faceodds.management import faces
from faceodds.matching.add_face import prepare_new_face
from faceodds.records import EXAMPLE_FACE_ID, Crops, Page, Role, StoredFace
from faceodds.results import Enrollment

router = guarded_router("Faces", "/galleries/{gallery}/people/{person_id}/faces")
crops_router = guarded_router("Faces", "/galleries/{gallery}/crops")


class JpegResponse(Response):
    media_type = "image/jpeg"


@router.get("", **documented("List a person's faces, oldest first"))
@needs(Role.ENROLL)
def list_faces(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, paging: PageQuery
) -> Page[StoredFace]:
    return faces.list_faces(caller.gallery(gallery), person_id, paging)


@router.post(
    "",
    status_code=201,
    response_model=Enrollment,
    **documented("Enroll a face for this person", call=NewFaceCall),
)
@needs(Role.ENROLL, photos=1)
async def add_face(request: Request, gallery: GalleryPath, person_id: PersonPath) -> Response:
    """As `/v1/enroll`, but a rename cannot send the face astray, and it never makes a person."""
    body = await receive_call(request)

    def prepare(service: Service, caller: Caller) -> Callable[[], str]:
        call = NewFaceCall.parse(body.fields())
        finish = prepare_new_face(service, caller, gallery, person_id, call)
        return lambda: finish().model_dump_json()

    return await reply_from_worker(request, prepare)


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


@crops_router.get("", **documented("Get several crops at once"))
@needs(Role.ENROLL)
def read_crops(
    caller: CurrentCaller,
    gallery: GalleryPath,
    ids: Annotated[
        str,
        Query(
            pattern=id_list_pattern(MAX_CROPS_AT_ONCE),
            description=f"Up to {MAX_CROPS_AT_ONCE} ids of faces or sightings, joined by commas.",
            examples=[EXAMPLE_FACE_ID],
        ),
    ],
) -> Crops:
    """For a page of thumbnails, at the cost of one request."""
    return faces.read_crops(caller.gallery(gallery), ids.split(","))
