"""The routes that take one photo, two, or a track's frames."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import Request, Response

from faceodds.access.caller import Caller
from faceodds.api.bodies import receive_call
from faceodds.api.guard import guarded_router, needs, reply_from_worker
from faceodds.api.openapi import documented
from faceodds.calls import (
    Call,
    CompareCall,
    DetectCall,
    EnrollCall,
    IdentifyCall,
    PreviewCall,
    TrackCall,
    VerifyCall,
)
from faceodds.engine.service import Service
from faceodds.limits import MAX_TRACK_FRAMES
from faceodds.matching.detect import detect, embed
from faceodds.matching.enroll import finish_enrollment, prepare_enrollment
from faceodds.matching.identify import identify
from faceodds.matching.track import identify_track
from faceodds.matching.verify import compare, verify
from faceodds.records import Record, Role
from faceodds.results import (
    Comparison,
    Detection,
    Embeddings,
    Enrollment,
    Identification,
    TrackIdentification,
    Verification,
)

SomeCall = TypeVar("SomeCall", bound=Call)

router = guarded_router("Matching")


async def _answer(
    request: Request, call: type[SomeCall], use_case: Callable[[Service, Caller, SomeCall], Record]
) -> Response:
    body = await receive_call(request)

    def work(service: Service, caller: Caller) -> str:
        return use_case(service, caller, call.parse(body.fields())).model_dump_json()

    return await reply_from_worker(request, work)


@router.post(
    "/enroll",
    status_code=201,
    response_model=Enrollment,
    **documented("Enroll a face under a label", call=EnrollCall),
)
@needs(Role.ENROLL, photos=1)
async def enroll_face(request: Request) -> Response:
    """The face is on disk before the reply, and the next search on any worker sees it.

    Sending the same photo again adds nothing, so a retry is safe.
    """
    body = await receive_call(request)

    def prepare(service: Service, caller: Caller) -> Callable[[], str]:
        pending = prepare_enrollment(service, caller, EnrollCall.parse(body.fields()))
        return lambda: finish_enrollment(service, caller, pending).model_dump_json()

    return await reply_from_worker(request, prepare)


@router.post(
    "/identify",
    response_model=Identification,
    **documented("Find out who is in a photo", call=IdentifyCall),
)
@needs(Role.IDENTIFY, photos=1)
async def identify_faces(request: Request) -> Response:
    """Go by each face's `match`: null means unknown. A photo with no face gives `faces: []`."""
    return await _answer(request, IdentifyCall, identify)


@router.post(
    "/identify/track",
    response_model=TrackIdentification,
    **documented("Find out who is in several frames of one face", call=TrackCall),
)
@needs(Role.IDENTIFY, photos=MAX_TRACK_FRAMES)
async def identify_frames(request: Request) -> Response:
    """The frames are pooled by quality and decided on once, so the rate holds for the track.

    A few frames of somebody else are left out. With no majority for one face, there is no match.
    """
    return await _answer(request, TrackCall, identify_track)


@router.post(
    "/verify",
    response_model=Verification,
    **documented("Check a photo against one enrolled person", call=VerifyCall),
)
@needs(Role.IDENTIFY, photos=1)
async def verify_person(request: Request) -> Response:
    """A suspended person never matches, and neither does a face too poor to judge."""
    return await _answer(request, VerifyCall, verify)


@router.post(
    "/compare",
    response_model=Comparison,
    **documented("Check whether two photos show one person", call=CompareCall),
)
@needs(Role.IDENTIFY, photos=2)
async def compare_photos(request: Request) -> Response:
    """Nothing is stored."""
    return await _answer(request, CompareCall, compare)


@router.post(
    "/detect", response_model=Detection, **documented("Find the faces in a photo", call=PreviewCall)
)
@needs(Role.IDENTIFY, photos=1)
async def detect_faces(request: Request) -> Response:
    """Largest first, each with its landmarks and quality."""
    return await _answer(request, PreviewCall, detect)


@router.post(
    "/embed",
    response_model=Embeddings,
    **documented("Get the embedding of each face in a photo", call=DetectCall),
)
@needs(Role.ENROLL, photos=1)
async def embed_faces(request: Request) -> Response:
    """In later JSON calls, an embedding and its `encoder` can stand for `image`."""
    return await _answer(request, DetectCall, embed)
