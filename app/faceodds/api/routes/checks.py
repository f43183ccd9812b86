"""Checks of a whole gallery, which run in the background."""

from typing import Annotated

from fastapi import Path, Request

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import ID_PATTERN, PAGE_SIZE, Cursor, GalleryPath, PageSize
from faceodds.api.runtime import runtime_of
from faceodds.checks import EXAMPLE_CHECK_ID, Check, CheckCall, DuplicateGroup, Misfit
from faceodds.records import Page, Role
from faceodds.store import checks, findings

CheckPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_CHECK_ID])]

router = guarded_router("Duplicates", "/galleries/{gallery}/checks")


@router.post(
    "", status_code=202, **documented("Look for duplicates and misfiled faces", 404, 409, 507)
)
@needs(Role.ENROLL)
def start_check(
    request: Request, caller: CurrentCaller, gallery: GalleryPath, call: CheckCall | None = None
) -> Check:
    """Read the check until its `state` is `done`, then list its findings. It changes nothing."""
    with caller.write_to(gallery) as (write, row):
        check = checks.queue_check(write, row, (call or CheckCall()).max_false_pairs)
    runtime_of(request).check_runner.wake()
    return Check.model_validate(check)


@router.get("", **documented("List a gallery's latest checks, newest first", 404))
@needs(Role.ENROLL)
def list_checks(
    caller: CurrentCaller, gallery: GalleryPath, cursor: Cursor = None, limit: PageSize = PAGE_SIZE
) -> Page[Check]:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        return checks.list_checks(connection, gallery_id, cursor=cursor, limit=limit)


@router.get("/{check_id}", **documented("Read a check's progress", 404))
@needs(Role.ENROLL)
def read_check(caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath) -> Check:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        return Check.model_validate(checks.read_check(connection, gallery_id, check_id))


@router.delete(
    "/{check_id}", status_code=204, **documented("Stop a check, or forget its findings", 404, 507)
)
@needs(Role.ENROLL)
def delete_check(caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath) -> None:
    with caller.write_to(gallery) as (write, row):
        checks.delete_check(write, checks.read_check(write.connection, row.id, check_id))


@router.get(
    "/{check_id}/duplicates",
    **documented("List the groups of people who are likely one, surest first", 404, 409),
)
@needs(Role.ENROLL)
def list_duplicates(
    caller: CurrentCaller,
    gallery: GalleryPath,
    check_id: CheckPath,
    cursor: Cursor = None,
    limit: PageSize = PAGE_SIZE,
) -> Page[DuplicateGroup]:
    """Labels are today's. People who have since been merged or deleted drop out."""
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.snapshot() as connection:
        check = checks.read_done_check(connection, gallery_id, check_id)
        return findings.list_duplicates(connection, check, cursor=cursor, limit=limit)


@router.get(
    "/{check_id}/misfits", **documented("List the faces that do not match their person", 404, 409)
)
@needs(Role.ENROLL)
def list_misfits(
    caller: CurrentCaller,
    gallery: GalleryPath,
    check_id: CheckPath,
    cursor: Cursor = None,
    limit: PageSize = PAGE_SIZE,
) -> Page[Misfit]:
    """Faces that have since been moved or deleted drop out."""
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.snapshot() as connection:
        check = checks.read_done_check(connection, gallery_id, check_id)
        return findings.list_misfits(connection, check, cursor=cursor, limit=limit)
