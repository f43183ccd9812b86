"""Faces seen in unlabelled photos."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import Depends, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from faceodds.access.caller import Caller
from faceodds.api.batching import Items, batch_reply, for_each, in_order_sent, receive_batch
from faceodds.api.bodies import Fields, receive_call
from faceodds.api.guard import (
    CurrentCaller,
    current_caller,
    guarded_router,
    key_id_of,
    needs,
    reply_from_worker,
)
from faceodds.api.openapi import documented
from faceodds.api.parameters import GalleryPath, IdQuery, KeysetQuery, Since, Until, id_list_pattern
from faceodds.api.routes.faces import JpegResponse
from faceodds.api.routes.matching import SomeCall
from faceodds.api.runtime import runtime_of
from faceodds.engine.service import Service
from faceodds.labels import ID_PATTERN
from faceodds.limits import (
    MAX_BATCH_ITEMS,
    MAX_FACES_PER_PHOTO,
    MAX_SOURCE_LENGTH,
    MAX_TRACK_FRAMES,
)
from faceodds.records import Page, Role
from faceodds.results import Batch
from faceodds.sighting_calls import (
    SOURCE_PATTERN,
    SightingCall,
    SightingFilter,
    SightingSearch,
    SoughtFace,
    SourceChange,
    TrackSightingCall,
)
from faceodds.sighting_records import (
    EXAMPLE_SIGHTING_ID,
    AddedSightings,
    Erasure,
    FoundSightings,
    MovedSightings,
    Sighting,
)
from faceodds.sightings import erasure, lists, moving, search
from faceodds.sightings.keeping import (
    PendingPhoto,
    open_to_add,
    prepare_sightings,
    prepare_track,
    store_sightings,
)

SightingPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_SIGHTING_ID])]
Unknown = Annotated[bool | None, Query(description="Only those without a name, or with one.")]

router = guarded_router("Sightings", "/galleries/{gallery}/sightings")


async def _filter(
    person_id: IdQuery = None,
    group_id: IdQuery = None,
    source: Annotated[
        str | None,
        Query(max_length=MAX_SOURCE_LENGTH, pattern=SOURCE_PATTERN, description="To the letter."),
    ] = None,
    since: Since = None,
    until: Until = None,
    unknown: Unknown = None,
    grouped: Annotated[bool | None, Query(description="Only those in a group, or in none.")] = None,
    ids: Annotated[
        str | None,
        Query(pattern=id_list_pattern(MAX_FACES_PER_PHOTO), description="Joined by commas."),
    ] = None,
) -> SightingFilter:
    listed = ids.split(",") if ids else None
    return SightingFilter(person_id, group_id, source, since, until, unknown, grouped, listed)


FilterQuery = Annotated[SightingFilter, Depends(_filter)]


async def _load_index(request: Request, gallery: str, *, to_name: bool = False) -> None:
    """A large one takes many seconds, for which no photo's thread must be held."""

    def load() -> None:
        caller = current_caller(request)
        if not to_name or open_to_add(caller, gallery).index.people:
            caller.gallery(gallery).sighting_index()

    async with runtime_of(request).workers.turn_to_read[key_id_of(request)]:
        await run_in_threadpool(load)


@router.post(
    "",
    status_code=201,
    response_model=AddedSightings,
    **documented("Keep each face of a photo as a sighting", call=SightingCall),
)
@needs(Role.IDENTIFY, photos=1, writes=True)
async def add_sightings(request: Request, gallery: GalleryPath) -> Response:
    """A face that matches an enrolled person gets their name. The same photo and source again adds
    nothing, so a retry is safe.

    It needs `enroll`, unless the gallery has `identify_keys_add_sightings`.
    """
    return await _add(request, gallery, SightingCall, prepare_sightings)


@router.post(
    "/track",
    status_code=201,
    response_model=AddedSightings,
    **documented("Keep several frames of one face as one sighting", call=TrackSightingCall),
)
@needs(Role.IDENTIFY, photos=MAX_TRACK_FRAMES, writes=True)
async def add_track_sighting(request: Request, gallery: GalleryPath) -> Response:
    """It has the pooled face, the best frame's crop, and the name that `/v1/identify/track` gives
    for the same fields.

    It needs `enroll`, unless the gallery has `identify_keys_add_sightings`.
    """
    return await _add(request, gallery, TrackSightingCall, prepare_track)


async def _add(
    request: Request,
    gallery: str,
    form: type[SomeCall],
    read: Callable[[Service, Caller, str, SomeCall], PendingPhoto],
) -> Response:
    body = await receive_call(request)
    await _load_index(request, gallery, to_name=True)

    def prepare(service: Service, caller: Caller) -> Callable[[], str]:
        open_to_add(caller, gallery)
        photo = read(service, caller, gallery, form.parse(body.fields()))
        return lambda: store_sightings(service, caller, gallery, [photo])[0].model_dump_json()

    return await reply_from_worker(request, prepare)


@router.post(
    "/batch",
    status_code=201,
    response_model=Batch[AddedSightings],
    **documented("Keep the faces of many photos", call=Items[SightingCall]),
)
@needs(Role.IDENTIFY, photos=MAX_BATCH_ITEMS, writes=True)
async def add_sightings_batch(request: Request, gallery: GalleryPath) -> Response:
    """The photos that can be read are stored in one transaction; each other gets a problem.

    It needs `enroll`, unless the gallery has `identify_keys_add_sightings`.
    """
    runtime = runtime_of(request)
    caller, batch = await receive_batch(request, Items[Fields])
    open_to_add(caller, gallery)
    await _load_index(request, gallery, to_name=True)

    def prepare(item: Fields) -> PendingPhoto:
        call = SightingCall.parse({"encoder": batch.encoder} | item)
        return prepare_sightings(runtime.service, caller, gallery, call)

    prepared = await for_each(request, prepare, batch.items)
    store = partial(store_sightings, runtime.service, caller, gallery)
    return await runtime.workers.write(lambda: batch_reply(in_order_sent(prepared, store), 201))


@router.get("", **documented("List sightings, in the order seen"))
@needs(Role.ENROLL)
def list_sightings(
    caller: CurrentCaller,
    gallery: GalleryPath,
    wanted: FilterQuery,
    paging: KeysetQuery,
    newest_first: bool = False,
) -> Page[Sighting]:
    """`since` and `until` go by `seen_at`. With `person_id`, this is that person's timeline."""
    return lists.list_sightings(caller.gallery(gallery), wanted, paging, newest_first=newest_first)


@router.post(
    "/search",
    response_model=FoundSightings,
    **documented("Find the sightings of a face or a person", call=SightingSearch),
)
@needs(Role.ENROLL, photos=1)
async def search_sightings(request: Request, gallery: GalleryPath) -> Response:
    """Those that match, and all of each group that matches, at a rate that counts the collection's
    size. Nothing is stored."""
    body = await receive_call(request)
    await _load_index(request, gallery)

    def work(service: Service, caller: Caller) -> str:
        call = SightingSearch.parse(body.fields())
        return search.search_sightings(service, caller, gallery, call).model_dump_json()

    return await reply_from_worker(request, work)


@router.post(
    "/erase",
    response_model=Erasure,
    **documented("Erase the sightings of the face in a photo", call=SoughtFace),
)
@needs(Role.ENROLL, photos=1)
async def erase_sightings_of_face(request: Request, gallery: GalleryPath) -> Response:
    """All that a search with the photo finds. An enrolled person stays: delete them instead."""
    body = await receive_call(request)
    await _load_index(request, gallery)

    def find(service: Service, caller: Caller) -> Callable[[], str]:
        opened, call = caller.gallery(gallery), SoughtFace.parse(body.fields())
        probe = search.read_sought_face(service, caller, call)
        found = search.sightings_of_face(opened, probe, call.max_false_match_rate)
        return lambda: erasure.erase_chosen(opened, found).model_dump_json()

    return await reply_from_worker(request, find)


@router.post("/move", **documented("Give a source's sightings a new source"))
@needs(Role.ENROLL)
def move_sightings(
    caller: CurrentCaller, gallery: GalleryPath, call: SourceChange
) -> MovedSightings:
    """As when a file is renamed. They keep their ids, groups and names, and the old source is
    erased. The same photo with the new source then adds nothing."""
    return moving.move_sightings(caller.gallery(gallery), call)


@router.delete("", **documented("Erase the sightings that a filter selects"))
@needs(Role.ENROLL)
def erase_sightings(caller: CurrentCaller, gallery: GalleryPath, wanted: FilterQuery) -> Erasure:
    """At least one filter is needed. Faces that were enrolled from them stay."""
    return erasure.erase_chosen(caller.gallery(gallery), wanted)


@router.get("/{sighting_id}", **documented("Read a sighting"))
@needs(Role.ENROLL)
def read_sighting(
    caller: CurrentCaller, gallery: GalleryPath, sighting_id: SightingPath
) -> Sighting:
    return lists.read_sighting(caller.gallery(gallery), sighting_id)


@router.get(
    "/{sighting_id}/crop", response_class=JpegResponse, **documented("Get a sighting's crop")
)
@needs(Role.ENROLL)
def read_sighting_crop(
    caller: CurrentCaller, gallery: GalleryPath, sighting_id: SightingPath
) -> JpegResponse:
    """A padded, upright JPEG of the face. The photo itself is never kept."""
    return JpegResponse(lists.read_crop(caller.gallery(gallery), sighting_id))


@router.delete("/{sighting_id}", status_code=204, **documented("Erase a sighting"))
@needs(Role.ENROLL)
def erase_sighting(caller: CurrentCaller, gallery: GalleryPath, sighting_id: SightingPath) -> None:
    erasure.erase_sighting(caller.gallery(gallery), sighting_id)
