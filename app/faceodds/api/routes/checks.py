"""Checks of a whole gallery, which run in the background."""

from typing import Annotated

from fastapi import Path, Request

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import GalleryPath, PageQuery
from faceodds.api.runtime import runtime_of
from faceodds.checks import EXAMPLE_CHECK_ID, Check, CheckCall, DuplicateGroup, Misfit
from faceodds.duplicates import checks
from faceodds.labels import ID_PATTERN
from faceodds.records import Page, Role

CheckPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_CHECK_ID])]

router = guarded_router("Duplicates", "/galleries/{gallery}/checks")


@router.post("", status_code=202, **documented("Look for duplicates and misfiled faces"))
@needs(Role.ENROLL)
def start_check(
    request: Request, caller: CurrentCaller, gallery: GalleryPath, call: CheckCall | None = None
) -> Check:
    """Read the check until its `state` is `done`, then list its findings. It changes nothing."""
    check = checks.start_check(caller.gallery(gallery), call or CheckCall())
    runtime_of(request).background.wake()
    return check


@router.get("", **documented("List a gallery's latest checks, newest first"))
@needs(Role.ENROLL)
def list_checks(caller: CurrentCaller, gallery: GalleryPath, paging: PageQuery) -> Page[Check]:
    return checks.list_checks(caller.gallery(gallery), paging)


@router.get("/{check_id}", **documented("Read a check's progress"))
@needs(Role.ENROLL)
def read_check(caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath) -> Check:
    return checks.read_check(caller.gallery(gallery), check_id)


@router.delete("/{check_id}", status_code=204, **documented("Stop a check, or forget its findings"))
@needs(Role.ENROLL)
def delete_check(caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath) -> None:
    checks.delete_check(caller.gallery(gallery), check_id)


@router.get(
    "/{check_id}/duplicates",
    **documented("List the groups of people who are likely one, surest first"),
)
@needs(Role.ENROLL)
def list_duplicates(
    caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath, paging: PageQuery
) -> Page[DuplicateGroup]:
    """Labels are today's. People who have since been merged or deleted drop out."""
    return checks.list_duplicates(caller.gallery(gallery), check_id, paging)


@router.get("/{check_id}/misfits", **documented("List the faces that do not match their person"))
@needs(Role.ENROLL)
def list_misfits(
    caller: CurrentCaller, gallery: GalleryPath, check_id: CheckPath, paging: PageQuery
) -> Page[Misfit]:
    """Faces that have since been moved or deleted drop out."""
    return checks.list_misfits(caller.gallery(gallery), check_id, paging)
