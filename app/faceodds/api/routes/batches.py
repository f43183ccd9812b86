"""The routes that take many photos or embeddings, and answer for each on its own."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from fastapi import Request, Response
from pydantic import Field

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, Fields, receive_call
from faceodds.api.guard import current_caller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.problems import problem_for
from faceodds.api.runtime import runtime_of
from faceodds.calls import EnrollCall, IdentifyCall, InGallery
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, InvalidInputError, TryAgainError
from faceodds.limits import MAX_BATCH_ITEMS
from faceodds.matching.enroll import Pending, prepare_enrollment, store_enrollments
from faceodds.matching.identify import identify
from faceodds.records import Item, Role
from faceodds.results import Batch, Enrollment, Identification, Outcome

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
    **documented("Enroll many faces", 404, 507, call=BatchCall[EnrollCall]),
)
@needs(Role.ENROLL, photos=MAX_BATCH_ITEMS)
async def enroll_batch(request: Request) -> Response:
    """The faces that pass are stored in one transaction; each of the others gets a problem."""
    caller, gallery, prepared = await _for_each(request, EnrollCall, prepare_enrollment)

    service = runtime_of(request).service

    def store() -> Response:
        pending = [one for one in prepared if isinstance(one, Pending)]
        stored = iter(pending and store_enrollments(service, caller.gallery(gallery), pending))
        return _reply([next(stored) if isinstance(one, Pending) else one for one in prepared])

    return await runtime_of(request).workers.run(store)


@router.post(
    "/identify/batch",
    response_model=Batch[Identification],
    **documented("Identify the faces in many photos", 404, call=BatchCall[IdentifyCall]),
)
@needs(Role.IDENTIFY, photos=MAX_BATCH_ITEMS)
async def identify_batch(request: Request) -> Response:
    """Each item gets what `/v1/identify` would have answered."""
    _, _, outcomes = await _for_each(request, IdentifyCall, identify)
    return await runtime_of(request).workers.run(lambda: _reply(outcomes))


async def _for_each(
    request: Request, call: type[ItemCall], use_case: Callable[[Service, Caller, ItemCall], Result]
) -> tuple[Caller, str, list[Result | Exception]]:
    service, workers = runtime_of(request).service, runtime_of(request).workers
    body = await receive_call(request)
    caller, batch = await workers.run(
        lambda: (current_caller(request), BatchCall[Fields].parse(body.fields()))
    )
    caller.gallery(batch.gallery)
    shared = {"gallery": batch.gallery, "encoder": batch.encoder}

    def attempt(item: Fields) -> Result | Exception:
        try:
            if item.get("gallery", batch.gallery) != batch.gallery:
                raise InvalidInputError("invalid_field", "gallery: Give it once, beside `items`.")
            return use_case(service, caller, call.parse(shared | item))
        except TryAgainError:
            raise
        except FaceoddsError as error:
            # Its traceback would keep the item's pixels alive.
            return error.with_traceback(None)

    return caller, batch.gallery, await workers.map(attempt, batch.items)


def _reply(outcomes: list[Any]) -> Response:
    items = [
        Outcome[Any](problem=problem_for(one))
        if isinstance(one, Exception)
        else Outcome[Any](result=one)
        for one in outcomes
    ]
    return Response(Batch[Any](items=items).model_dump_json(), media_type=JSON)
