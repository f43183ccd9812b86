"""Examples, which are our faces. An `image_id` is a `face_id`."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import Body, Query

from faceodds.api.compreface.faces import ImageFaces
from faceodds.api.compreface.replies import Deleted, Example, Examples
from faceodds.api.compreface.route import CompreFaceRouter
from faceodds.api.compreface.uploads import Upload, on_worker, takes
from faceodds.api.guard import CurrentCaller, needs
from faceodds.api.routes.faces import JpegResponse
from faceodds.calls import EnrollCall
from faceodds.errors import InvalidInputError, NotFoundError
from faceodds.labels import clean_label
from faceodds.management import faces, subjects
from faceodds.matching.enroll import finish_example, prepare_enrollment
from faceodds.records import EXAMPLE_FACE_ID, Role, StoredFace

_LARGEST_PAGE = 2000
_FACES = "/recognition/faces"

router = CompreFaceRouter("")


@router.post(
    _FACES,
    status_code=201,
    response_model=Example,
    **takes("Add an example of a subject", ("file",), "subject", "det_prob_threshold"),
)
@needs(Role.ENROLL, photos=1)
@on_worker
def add_example(upload: Upload) -> Callable[[], Example]:
    """The image must show one face. Sending the same one again gives the same `image_id`."""
    caller, options = upload.caller, upload.options
    if options.subject is None:
        raise InvalidInputError("missing_parameter", "Name the subject: ?subject=NAME.")
    label, gallery = clean_label(options.subject), caller.own_gallery()
    # A caller's own threshold may rule out the faces behind the subject's.
    is_sifted = False
    if "det_prob_threshold" in options.model_fields_set:
        seen = ImageFaces(upload)
        seen.require_one_face()
        is_sifted = seen.is_largest and not options.limit
    call = EnrollCall(
        gallery=gallery.name,
        person=label,
        image=upload.image(),
        is_crop=not options.detect_faces,
        face="largest" if is_sifted else "only",
    )
    service, subject = upload.service, options.subject
    pending = prepare_enrollment(service, caller, call)
    return lambda: Example(
        image_id=finish_example(service, caller, pending).face_id, subject=subject
    )


@router.get(_FACES, summary="List the examples, oldest first")
@needs(Role.ENROLL)
def list_examples(
    caller: CurrentCaller,
    page: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    size: Annotated[int, Query(ge=1, description=f"Cut to {_LARGEST_PAGE}.")] = 20,
    subject: Annotated[str, Query(description="Only those of this exact name.")] = "",
) -> Examples:
    size, label = min(size, _LARGEST_PAGE), clean_label(subject) if subject.strip() else None
    rows, total = subjects.list_examples(caller.own_gallery(), label, page * size, size)
    return Examples(
        faces=[Example(image_id=face_id, subject=person) for face_id, person in rows],
        page_number=page,
        page_size=size,
        total_pages=-(-total // size),
        total_elements=total,
    )


@router.delete(_FACES, summary="Delete a subject, counting their examples")
@needs(Role.ENROLL)
def delete_examples_of(caller: CurrentCaller, subject: str = "") -> Deleted:
    """`subject` is required: without it nothing is deleted."""
    if not subject.strip():
        raise InvalidInputError("bad_label", "Name the subject: ?subject=NAME.")
    person = subjects.delete_subject(caller.own_gallery(), clean_label(subject))
    return Deleted(deleted=person.faces if person else 0)


@router.delete(f"{_FACES}/{{image_id}}", summary="Delete an example")
@needs(Role.ENROLL)
def delete_example(caller: CurrentCaller, image_id: UUID) -> Example:
    """The subject stays."""
    return _example(faces.delete_face(caller.own_gallery(), None, str(image_id)))


@router.post(f"{_FACES}/delete", summary="Delete several examples")
@needs(Role.ENROLL)
def delete_examples(
    caller: CurrentCaller,
    image_ids: Annotated[list[UUID], Body(max_length=_LARGEST_PAGE, examples=[[EXAMPLE_FACE_ID]])],
) -> list[Example]:
    """Unknown ids are passed over."""
    return list(map(_example, faces.delete_faces(caller.own_gallery(), map(str, image_ids))))


def _example(face: StoredFace) -> Example:
    return Example(image_id=face.face_id, subject=face.person)


@router.get(
    f"{_FACES}/{{image_id}}/img",
    summary="Get an example",
    # Named as the response class, the JPEG would be documented as the errors' type too.
    responses={200: {"content": {JpegResponse.media_type: {}}}},
)
@router.get("/static/{api_key}/images/{image_id}", include_in_schema=False)
@needs(Role.ENROLL)
def read_image(caller: CurrentCaller, image_id: UUID) -> JpegResponse:
    """The face's crop, since the photo is never kept. The body is empty if there is none."""
    gallery = caller.own_gallery()
    with suppress(NotFoundError):
        return JpegResponse(faces.read_crop(gallery, None, str(image_id)))
    return JpegResponse()
