"""Enrolling and identifying many photos or embeddings in one call."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from fastapi import Request, Response

from faceodds.access.caller import Caller
from faceodds.api.batching import (
    LIGHT_ITEMS_PER_JOB,
    Items,
    batch_reply,
    for_each,
    in_jobs,
    in_order_sent,
    receive_batch,
    without_problems,
)
from faceodds.api.bodies import Fields
from faceodds.api.guard import guarded_router, key_id_of, needs
from faceodds.api.openapi import documented
from faceodds.api.runtime import runtime_of
from faceodds.calls import EnrollCall, IdentifyCall, InGallery
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError
from faceodds.limits import MAX_BATCH_ITEMS
from faceodds.matching.enroll import read_enrollment, store_enrollments, with_nearest
from faceodds.matching.identify import identify_photos, search_photo
from faceodds.records import NO_FIELD_DOCSTRINGS, Item, Role
from faceodds.results import Batch, Enrollment, Identification, Problem

Result = TypeVar("Result")
ItemCall = TypeVar("ItemCall", EnrollCall, IdentifyCall)

router = guarded_router("Matching")


class BatchCall(Items[Item], InGallery, Generic[Item]):
    model_config = NO_FIELD_DOCSTRINGS


@router.post(
    "/enroll/batch",
    response_model=Batch[Enrollment],
    **documented("Enroll many faces", call=BatchCall[EnrollCall]),
)
@needs(Role.ENROLL, photos=MAX_BATCH_ITEMS)
async def enroll_batch(request: Request) -> Response:
    """The faces that pass are stored in one transaction; each of the others gets a problem."""
    caller, gallery, prepared = await _for_each(request, EnrollCall, read_enrollment)
    runtime, opened = runtime_of(request), caller.gallery(gallery)
    search = partial(with_nearest, opened)
    pending = await in_jobs(request, search, without_problems(prepared), LIGHT_ITEMS_PER_JOB)

    def store() -> Response:
        stored = in_order_sent(
            prepared, lambda _: store_enrollments(runtime.service, opened, pending)
        )
        return batch_reply(stored)

    return await runtime.workers.write(store)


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
    name = partial(identify_photos, runtime.service, caller.gallery(gallery))
    return await runtime.workers.run(
        key_id_of(request), lambda: batch_reply(in_order_sent(searched, name))
    )


async def _for_each(
    request: Request, call: type[ItemCall], use_case: Callable[[Service, Caller, ItemCall], Result]
) -> tuple[Caller, str, list[Result | Problem]]:
    caller, batch = await receive_batch(request, BatchCall[Fields])
    caller.gallery(batch.gallery)
    shared = {"gallery": batch.gallery, "encoder": batch.encoder}

    def attempt(item: Fields) -> Result:
        if item.get("gallery", batch.gallery) != batch.gallery:
            raise InvalidInputError("invalid_field", "gallery: Give it once, beside `items`.")
        return use_case(runtime_of(request).service, caller, call.parse(shared | item))

    return caller, batch.gallery, await for_each(request, attempt, batch.items)
