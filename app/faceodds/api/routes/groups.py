"""Groups of sightings: making them in the background, and correcting and naming them."""

from typing import Annotated

from fastapi import Path, Request

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import GalleryPath, IdQuery, KeysetQuery, PageQuery
from faceodds.api.routes.sightings import Unknown
from faceodds.api.runtime import runtime_of
from faceodds.calls import Call
from faceodds.labels import ID_PATTERN
from faceodds.records import Page, Role
from faceodds.sighting_calls import GroupMerge, Naming, SomeSightings
from faceodds.sighting_records import (
    EXAMPLE_EDIT_ID,
    EXAMPLE_GROUP_ID,
    EXAMPLE_GROUPING_ID,
    Edit,
    EditedGroup,
    Group,
    Grouping,
)
from faceodds.sightings import editing, groupings, lists

GroupPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_GROUP_ID])]
GroupingPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_GROUPING_ID])]
EditPath = Annotated[str, Path(pattern=ID_PATTERN, examples=[EXAMPLE_EDIT_ID])]

router = guarded_router("Groups", "/galleries/{gallery}")


class GroupingCall(Call):
    """There is nothing to tune."""


@router.post("/groupings", status_code=202, **documented("Group the sightings by person"))
@needs(Role.ENROLL)
def start_grouping(
    request: Request, caller: CurrentCaller, gallery: GalleryPath, call: GroupingCall | None = None
) -> Grouping:
    """Read the grouping until its `state` is `done`. Existing groups keep their ids and their
    sightings, and may grow. Earlier sightings of newly enrolled people get their names."""
    grouping = groupings.start_grouping(caller.gallery(gallery))
    runtime_of(request).background.wake()
    return grouping


@router.get("/groupings", **documented("List a gallery's latest groupings, newest first"))
@needs(Role.ENROLL)
def list_groupings(
    caller: CurrentCaller, gallery: GalleryPath, paging: PageQuery
) -> Page[Grouping]:
    return groupings.list_groupings(caller.gallery(gallery), paging)


@router.get("/groupings/{grouping_id}", **documented("Read a grouping's progress"))
@needs(Role.ENROLL)
def read_grouping(
    caller: CurrentCaller, gallery: GalleryPath, grouping_id: GroupingPath
) -> Grouping:
    return groupings.read_grouping(caller.gallery(gallery), grouping_id)


@router.delete("/groupings/{grouping_id}", status_code=204, **documented("Stop a grouping"))
@needs(Role.ENROLL)
def delete_grouping(caller: CurrentCaller, gallery: GalleryPath, grouping_id: GroupingPath) -> None:
    """The groups that it has made stay."""
    groupings.delete_grouping(caller.gallery(gallery), grouping_id)


@router.get("/groups", **documented("List the groups, largest first"))
@needs(Role.ENROLL)
def list_groups(
    caller: CurrentCaller,
    gallery: GalleryPath,
    paging: KeysetQuery,
    person_id: IdQuery = None,
    unknown: Unknown = None,
) -> Page[Group]:
    return lists.list_groups(caller.gallery(gallery), paging, person_id, unknown)


@router.post("/groups", status_code=201, **documented("Make a group of some sightings"))
@needs(Role.ENROLL)
def create_group(caller: CurrentCaller, gallery: GalleryPath, call: SomeSightings) -> EditedGroup:
    """So that a lone sighting can be named. Any that are in a group are split off from it."""
    return editing.split_off(caller.gallery(gallery), None, call.sighting_ids)


@router.get("/groups/{group_id}", **documented("Read a group"))
@needs(Role.ENROLL)
def read_group(caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath) -> Group:
    """To list or erase all its sightings, give `group_id` to `/sightings`."""
    return lists.read_group(caller.gallery(gallery), group_id)


@router.post("/groups/{group_id}/name", **documented("Name a group"))
@needs(Role.ENROLL)
def name_group(
    caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath, call: Naming
) -> EditedGroup:
    """All its sightings get the name, and up to five good, varied faces are enrolled. Those that
    were enrolled from it under another name are deleted."""
    return editing.name_group(caller.gallery(gallery), group_id, call)


@router.delete("/groups/{group_id}/name", **documented("Say that a group is not that person"))
@needs(Role.ENROLL)
def unname_group(caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath) -> EditedGroup:
    """The faces that were enrolled from it are deleted. No grouping gives it that name again."""
    return editing.unname_group(caller.gallery(gallery), group_id)


@router.post("/groups/{group_id}/merge", **documented("Merge a group or sightings into this one"))
@needs(Role.ENROLL)
def merge_groups(
    caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath, call: GroupMerge
) -> EditedGroup:
    """The group in the URL stays. If only the other group has a name, it takes that."""
    return editing.merge_into_group(caller.gallery(gallery), group_id, call)


@router.post("/groups/{group_id}/split", **documented("Split sightings off into a new group"))
@needs(Role.ENROLL)
def split_group(
    caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath, call: SomeSightings
) -> EditedGroup:
    """They lose the group's name, and faces that were enrolled from them are deleted."""
    return editing.split_off(caller.gallery(gallery), group_id, call.sighting_ids)


@router.post("/groups/{group_id}/reject", **documented("Say that sightings are not this person"))
@needs(Role.ENROLL)
def reject_sightings(
    caller: CurrentCaller, gallery: GalleryPath, group_id: GroupPath, call: SomeSightings
) -> EditedGroup:
    """They leave the group, and no grouping puts them back, or gives them its name. Faces that were
    enrolled from them are deleted."""
    return editing.reject(caller.gallery(gallery), group_id, call.sighting_ids)


@router.get("/edits", **documented("List the edits that can be undone, newest first"))
@needs(Role.ENROLL)
def list_edits(caller: CurrentCaller, gallery: GalleryPath, paging: PageQuery) -> Page[Edit]:
    return lists.list_edits(caller.gallery(gallery), paging)


@router.post("/edits/{edit_id}/undo", status_code=204, **documented("Undo an edit of a group"))
@needs(Role.ENROLL)
def undo_edit(caller: CurrentCaller, gallery: GalleryPath, edit_id: EditPath) -> None:
    """Any later edit of the same group must be undone first."""
    editing.undo(caller.gallery(gallery), edit_id)
