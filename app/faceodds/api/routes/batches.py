"""The routes that take many photos or embeddings, and answer for each on its own."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from fastapi import Request, Response
from pydantic import Field

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, Fields, receive_call
from faceodds.api.guard import current_caller, guarded_router, key_id_of, needs
from faceodds.api.openapi import documented
from faceodds.api.problems import problem_for
from faceodds.api.runtime import runtime_of
from faceodds.calls import EnrollCall, IdentifyCall, InGallery
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, InvalidInputError, TryAgainError
from faceodds.limits import MAX_BATCH_ITEMS
from faceodds.matching.enroll import Pending, prepare_enrollment, store_enrollments
from faceodds.matching.identify import SearchedPhoto, identify_photos, search_photo
from faceodds.process.allowance import current_allowance
from faceodds.records import Item, Record, Role
from faceodds.results import Batch, Enrollment, Identification, Outcome, Problem

Result = TypeVar("Result")
ItemCall = TypeVar("ItemCall", EnrollCall, IdentifyCall)

router = guarded_router("Matching")


class BatchCall(InGallery, Generic[Item]):
    items: list[Item] = Field(min_length=1, max_length=MAX_BATCH_ITEMS)
    """Each holds the fields of the single call."""
    encoder: str | None = None
    """The fingerprint that `/v1/embed` gave, if items hold embeddings."""


@router.post(
    "/enroll/batch",
    response_model=Batch[Enrollment],
    **documented("Enroll many faces", call=BatchCall[EnrollCall]),
)
@needs(Role.ENROLL, photos=MAX_BATCH_ITEMS)
async def enroll_batch(request: Request) -> Response:
    """The faces that pass are stored in one transaction; each of the others gets a problem."""
    caller, gallery, prepared = await _for_each(request, EnrollCall, prepare_enrollment)

    service = runtime_of(request).service

    def store() -> Response:
        pending = [one for one in prepared if isinstance(one, Pending)]
        stored = iter(
            store_enrollments(service, caller.gallery(gallery), pending) if pending else ()
        )
        return _reply(one if isinstance(one, Problem) else next(stored) for one in prepared)

    return await runtime_of(request).workers.write(store)


@router.post(
    "/identify/batch",
    response_model=Batch[Identification],
    **documented("Identify the faces in many photos", call=BatchCall[IdentifyCall]),
)
@needs(Role.IDENTIFY, photos=MAX_BATCH_ITEMS)
async def identify_batch(request: Request) -> Response:
    """Each item gets what `/v1/identify` would have answered."""
    caller, gallery, searched = await _for_each(request, IdentifyCall, search_photo)
    runtime = runtime_of(request)

    def name() -> Response:
        photos = [one for one in searched if isinstance(one, SearchedPhoto)]
        named = identify_photos(runtime.service, caller.gallery(gallery), photos)
        return _reply(one if isinstance(one, Problem) else next(named) for one in searched)

    return await runtime.workers.run(key_id_of(request), name)


async def _for_each(
    request: Request, call: type[ItemCall], use_case: Callable[[Service, Caller, ItemCall], Result]
) -> tuple[Caller, str, list[Result | Problem]]:
    service, workers = runtime_of(request).service, runtime_of(request).workers
    body = await receive_call(request)
    caller, batch = await workers.run(
        key_id_of(request),
        lambda: (current_caller(request), BatchCall[Fields].parse(body.fields())),
    )
    caller.gallery(batch.gallery)
    shared = {"gallery": batch.gallery, "encoder": batch.encoder}

    def attempt(item: Fields) -> Result | Problem:
        current_allowance().confirm()
        try:
            if item.get("gallery", batch.gallery) != batch.gallery:
                raise InvalidInputError("invalid_field", "gallery: Give it once, beside `items`.")
            return use_case(service, caller, call.parse(shared | item))
        except TryAgainError:
            raise
        except FaceoddsError as error:
            current_allowance().check()  # What stops the request is not this item's problem.
            return problem_for(error)

    return caller, batch.gallery, await workers.map(key_id_of(request), attempt, batch.items)


def _reply(outcomes: Iterable[Record | Exception]) -> Response:
    """Item by item, so that only their text is ever held all at once."""
    items = (_outcome(one).model_dump_json().encode() for one in outcomes)
    return Response(b'{"items":[%s]}' % b",".join(items), media_type=JSON)


def _outcome(one: Record | Exception) -> Outcome[Any]:
    one = problem_for(one) if isinstance(one, Exception) else one
    return Outcome[Any](problem=one) if isinstance(one, Problem) else Outcome[Any](result=one)
