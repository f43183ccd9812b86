"""Naming, merging, splitting and "not this person". Each is one edit, which can be undone."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from faceodds.access.gallery import OpenGallery
from faceodds.errors import ConflictError, Hint, NotFoundError
from faceodds.index.rows import Faces
from faceodds.limits import MAX_FACES_PER_PERSON
from faceodds.matching.also_matches import other_match, search_for_others
from faceodds.results import Candidate
from faceodds.sighting_calls import GroupMerge, Naming
from faceodds.sighting_records import EditAction, EditedGroup
from faceodds.sightings.exemplars import FACES_PER_PERSON, good_rows
from faceodds.sightings.rivals import FACES_PER_SAMPLE
from faceodds.store import sighting_lists
from faceodds.store.edits import Editor, undo_edit
from faceodds.store.embeddings import pack, templates_of
from faceodds.store.faces import EnrolledFace, faces_of
from faceodds.store.people import create_person, person_labelled, read_person
from faceodds.store.records import PersonRecord
from faceodds.store.sighting_faces import faces_to_enroll, group_faces
from faceodds.store.sighting_lists import Chosen, GroupRecord
from faceodds.store.sightings import add_groups
from faceodds_model.decision import is_someone_else
from faceodds_model.vectors import Floats

# How many of a group's faces are looked at for those to enroll.
_FACES_CONSIDERED = 200
_NOT_THIS_LABEL = "The group is clearly not the person enrolled under this label. Check the label"
_NOT_ONE_PERSON = "The two groups are clearly different people. Check which you meant"


def name_group(gallery: OpenGallery, group_id: str, call: Naming) -> EditedGroup:
    with _editing(gallery) as editor:
        connection, model = editor.write.connection, gallery.model
        group, person = _group(editor, group_id), _person(editor, call)
        members = group_faces(connection, model, group.id, _FACES_CONSIDERED)
        theirs = faces_of(connection, person)
        if not call.force and group.person_id != person.id:
            _check_belongs(gallery, members, templates_of(model, theirs), _NOT_THIS_LABEL)
        if group.person_id != person.id:
            editor.withdraw(_members(editor, group), but_from=person.id)
        editor.rename(group.id, group.person_id, person.id)
        editor.confirm(group.id)
        chosen = _to_enroll(gallery, editor, members, theirs)
        editor.enroll(chosen.face_ids.tolist(), person.id)
        return _finish(editor, "name", group.id, _also_matched(gallery, editor, chosen, person))


def unname_group(gallery: OpenGallery, group_id: str) -> EditedGroup:
    with _editing(gallery) as editor:
        group = _group(editor, group_id)
        members = _members(editor, group)
        editor.withdraw(members)
        editor.reject(members, group.person_id)
        editor.rename(group.id, group.person_id, None)
        return _finish(editor, "unname", group.id)


def merge_into_group(gallery: OpenGallery, group_id: str, call: GroupMerge) -> EditedGroup:
    with _editing(gallery) as editor:
        kept = _group(editor, group_id)
        if call.group_id is None:
            moved = _sightings(editor, call.sighting_ids or ())
            editor.withdraw(moved, but_from=kept.person_id)
        else:
            merged = _group(editor, call.group_id)
            _check_may_merge(kept, merged)
            if not call.force:
                _check_alike(gallery, editor, kept, merged)
            if merged.person_id and not kept.person_id:
                editor.rename(kept.id, None, merged.person_id)
            editor.inherit_rejections(merged, kept)
            moved = dict.fromkeys(_members(editor, merged), merged.id)
        editor.move(moved, kept.id)
        return _finish(editor, "merge", kept.id)


def split_off(
    gallery: OpenGallery, group_id: str | None, sighting_ids: Collection[str]
) -> EditedGroup:
    """Into a new group. With no `group_id`, they may come from any group, or from none."""
    with _editing(gallery) as editor:
        moved = _sightings(editor, sighting_ids, group_id)
        (new,) = add_groups(editor.write, gallery.id, [None])
        _take_out(editor, moved, new)
        return _finish(editor, "split", new)


def reject(gallery: OpenGallery, group_id: str, sighting_ids: Collection[str]) -> EditedGroup:
    with _editing(gallery) as editor:
        group = _group(editor, group_id)
        _take_out(editor, _sightings(editor, sighting_ids, group_id), None)
        return _finish(editor, "reject", group.id)


def undo(gallery: OpenGallery, edit_id: str) -> None:
    with gallery.write() as (write, record):
        undo_edit(write, record, edit_id)


@contextmanager
def _editing(gallery: OpenGallery) -> Iterator[Editor]:
    with gallery.write() as (write, record):
        yield Editor(write, record)


def _finish(
    editor: Editor, action: EditAction, row_id: int, also_matches: Candidate | None = None
) -> EditedGroup:
    connection = editor.write.connection
    group = sighting_lists.group_with_row_id(connection, row_id)
    return EditedGroup(
        **vars(editor.finish(action, group)),
        group=sighting_lists.describe_group(connection, group),
        faces_enrolled=len(editor.undo.enrolled),
        faces_deleted=sum(len(row_ids) for _, row_ids in editor.undo.withdrawn),
        also_matches=also_matches,
    )


def _group(editor: Editor, group_id: str) -> GroupRecord:
    return sighting_lists.read_group(editor.write.connection, editor.gallery.id, group_id)


def _members(editor: Editor, group: GroupRecord) -> Collection[int]:
    whole = Chosen(group_ids=[group.id])
    return sighting_lists.sighting_row_ids(editor.write.connection, editor.gallery.id, whole)


def _sightings(
    editor: Editor, sighting_ids: Collection[str], group_id: str | None = None
) -> dict[int, int | None]:
    """Each one's row id with its group's, which must be that group if one is given."""
    wanted = group_id and _group(editor, group_id).id
    connection = editor.write.connection
    found = sighting_lists.groups_by_sighting(connection, editor.gallery.id, sighting_ids)
    if wanted and set(found.values()) != {wanted}:
        raise NotFoundError("unknown_sighting", "One of those sightings is not in this group.")
    return found


def _take_out(editor: Editor, origins: dict[int, int | None], target: int | None) -> None:
    """They are not whom their groups show."""
    editor.withdraw(origins)
    for origin in filter(None, set(origins.values())):
        group = sighting_lists.group_with_row_id(editor.write.connection, origin)
        leaving = [row_id for row_id, its_own in origins.items() if its_own == origin]
        editor.reject(leaving, group.id, group.person_id)
    editor.move(origins, target)


def _check_may_merge(kept: GroupRecord, merged: GroupRecord) -> None:
    if kept.id == merged.id:
        raise ConflictError("same_group", "A group cannot be merged with itself.")
    if kept.person_id and merged.person_id and kept.person_id != merged.person_id:
        raise ConflictError(
            "different_names",
            "The groups have different names. Merge the two people, or take one name away.",
        )


def _check_alike(
    gallery: OpenGallery, editor: Editor, kept: GroupRecord, merged: GroupRecord
) -> None:
    ours, theirs = (
        group_faces(editor.write.connection, gallery.model, one.id, FACES_PER_SAMPLE)
        for one in (kept, merged)
    )
    _check_belongs(gallery, theirs, ours.templates, _NOT_ONE_PERSON)


def _person(editor: Editor, call: Naming) -> PersonRecord:
    write, gallery = editor.write, editor.gallery
    if call.person is None:
        return read_person(write.connection, gallery.id, str(call.person_id))
    person = person_labelled(write.connection, gallery.id, call.person)
    if person is None:
        person = create_person(write, gallery, call.person)
        editor.undo.new_person = person.id
    return person


def _check_belongs(gallery: OpenGallery, members: Faces, theirs: Floats, cause: str) -> None:
    if len(members):
        (typical,) = good_rows(gallery.model, members.templates, np.ones(len(members)), 1)
        if is_someone_else(gallery.model, members.templates[typical], theirs):
            raise ConflictError("not_this_person", cause, hint=Hint.FORCE)


def _to_enroll(
    gallery: OpenGallery, editor: Editor, members: Faces, theirs: list[EnrolledFace]
) -> Faces:
    """A few good, varied faces that the person does not have yet, as far as there is room."""
    faces = list(faces_to_enroll(editor.write.connection, members.face_ids.tolist()).values())
    fit = np.flatnonzero([not (face.quality and face.quality.reasons) for face in faces])
    if not len(fit):
        return members[fit]
    qualities = np.array([face.quality.score if face.quality else 1 for face in faces])
    rows = fit[good_rows(gallery.model, members.templates[fit], qualities[fit], FACES_PER_PERSON)]
    known = {face.embedding for face in theirs}
    new = [row for row in rows if pack(faces[row].embedding) not in known]
    return members[np.array(new[: MAX_FACES_PER_PERSON - len(theirs)], np.intp)]


def _also_matched(
    gallery: OpenGallery, editor: Editor, chosen: Faces, person: PersonRecord
) -> Candidate | None:
    if not len(chosen):
        return None
    (nearest,) = search_for_others(gallery.model, gallery, chosen.templates[:1])
    return other_match(editor.write.connection, gallery.id, person.uuid, nearest)
