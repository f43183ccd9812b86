"""A user's changes to groups. Each is made of a few steps, which record how to take them back."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from uuid import uuid4

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from faceodds.errors import ConflictError, NotFoundError
from faceodds.limits import MAX_EDITS_KEPT
from faceodds.records import Page, Paging
from faceodds.sighting_records import Edit, EditAction
from faceodds.store.contents import LABEL
from faceodds.store.faces import add_faces, check_room_for_faces, delete_faces
from faceodds.store.groups import groups_of_people
from faceodds.store.people import delete_person, read_person
from faceodds.store.reading import read_page
from faceodds.store.records import GalleryRecord
from faceodds.store.sighting_faces import faces_to_enroll
from faceodds.store.sighting_lists import GroupRecord
from faceodds.store.sightings import add_rejections, copy_rejections, in_chunks, recount_groups
from faceodds.store.tables import edits, faces, groups, people, rejections, sightings
from faceodds.store.write import Write

_EDITS = (
    select(
        *(edits.c.id, edits.c.uuid.label("edit_id"), edits.c.action, edits.c.created_at),
        groups.c.uuid.label("group_id"),
        LABEL.label("person"),
        func.coalesce(groups.c.size, 0).label("size"),
    )
    .outerjoin_from(edits, groups, groups.c.id == edits.c.group_id)
    .outerjoin(people, people.c.id == groups.c.person_id)
)


@dataclass
class Undo:
    """Row ids only."""

    groups: list[int] = field(default_factory=list)  # all that the edit touched
    moved: list[tuple[int | None, list[int]]] = field(default_factory=list)  # from a group
    renamed: list[tuple[int, int | None]] = field(default_factory=list)  # a group, from a person
    enrolled: list[int] = field(default_factory=list)  # faces
    enrolled_from: list[int] = field(default_factory=list)  # their sightings
    confirmed: list[int] = field(default_factory=list)
    withdrawn: list[tuple[int, list[int]]] = field(default_factory=list)  # from a person
    new_person: int | None = None


class Editor:
    """Sightings are given by row id. Call `finish` last."""

    def __init__(self, write: Write, gallery: GalleryRecord) -> None:
        self.write, self.gallery = write, gallery
        self.undo = Undo()
        self._connection = write.connection
        self._id = write.new_id()

    def move(self, origins: Mapping[int, int | None], target: int | None) -> None:
        """`origins` has each sighting's present group."""
        by_origin = defaultdict(list)
        for row_id, origin in origins.items():
            by_origin[origin].append(row_id)
        self.undo.moved += by_origin.items()
        for some in in_chunks(origins):
            moved = update(sightings).where(sightings.c.id.in_(some))
            self._connection.execute(moved.values(group_id=target))
        touched = set(filter(None, (*by_origin, target)))
        recount_groups(self.write, touched)
        self._touch(touched)

    def rename(self, group_id: int, before: int | None, person_id: int | None) -> None:
        self.undo.renamed.append((group_id, before))
        self._connection.execute(update(groups).filter_by(id=group_id).values(person_id=person_id))
        self._touch([group_id])

    def confirm(self, group_id: int) -> None:
        """A user has seen that these sightings are one person."""
        recognised = update(sightings).filter_by(group_id=group_id, recognised=True)
        confirmed = recognised.values(recognised=False).returning(sightings.c.id)
        self.undo.confirmed += self._connection.scalars(confirmed)

    def reject(self, row_ids: Collection[int], *others: int | None) -> None:
        """They are not these groups or people."""
        for other_id in filter(None, others):
            add_rejections(self.write, row_ids, other_id, self._id)

    def inherit_rejections(self, merged: GroupRecord, kept: GroupRecord) -> None:
        copy_rejections(self.write, merged.id, to=kept.id, edit_id=self._id)

    def enroll(self, row_ids: Collection[int], person_id: int) -> None:
        new = faces_to_enroll(self._connection, row_ids)
        uuids = add_faces(self.write, self.gallery, [(person_id, face) for face in new.values()])
        person = self._connection.scalar(select(people.c.uuid).filter_by(id=person_id))
        for row_id, uuid in zip(new, uuids, strict=True):
            face_id = self._connection.execute(select(faces.c.id).filter_by(uuid=uuid)).scalar_one()
            self.undo.enrolled.append(face_id)
            self.undo.enrolled_from.append(row_id)
            self._connection.execute(update(sightings).filter_by(id=row_id).values(face_id=face_id))
            self.write.audit("enroll", self.gallery.name, person, uuid)

    def withdraw(self, row_ids: Collection[int], *, but_from: int | None = None) -> None:
        """Delete the faces that were enrolled from these sightings, but that person's."""
        query = (
            select(sightings.c.id, faces.c.id, faces.c.person_id)
            .join_from(sightings, faces, faces.c.id == sightings.c.face_id)
            .where(faces.c.person_id.is_distinct_from(but_from))
        )
        by_person = defaultdict(list)
        for some in in_chunks(row_ids):
            enrolled = self._connection.execute(query.where(sightings.c.id.in_(some))).all()
            self.delete_faces([face_id for _, face_id, _ in enrolled])
            for row_id, _, person_id in enrolled:
                by_person[person_id].append(row_id)
        self.undo.withdrawn += by_person.items()

    def delete_faces(self, face_ids: Collection[int]) -> None:
        query = select(faces.c.uuid, people.c.id, people.c.uuid).join_from(faces, people)
        found = self._connection.execute(query.where(faces.c.id.in_(face_ids))).all()
        for face_uuid, person_id, person_uuid in found:
            delete_faces(self.write, self.gallery.id, person_id, only=face_uuid)
            self.write.audit("delete_face", self.gallery.name, person_uuid, face_uuid)

    def finish(self, action: EditAction, group: GroupRecord) -> Edit:
        edit = Edit(
            edit_id=str(uuid4()),
            action=action,
            group_id=group.uuid,
            person=group.person,
            size=group.size,
            created_at=self.write.now,
        )
        row = {"id": self._id, "uuid": edit.edit_id, "action": action, "undo": asdict(self.undo)}
        row |= {"gallery_id": self.gallery.id, "group_id": group.id, "created_at": edit.created_at}
        self._connection.execute(insert(edits), row)
        self.write.audit(f"{action}_group", self.gallery.name, group.person_uuid, detail=group.uuid)
        self._forget_old_edits()
        return edit

    def _touch(self, group_ids: Collection[int]) -> None:
        self.undo.groups += group_ids
        touched = update(groups).where(groups.c.id.in_(group_ids))
        self._connection.execute(touched.values(edit_id=self._id))

    def _forget_old_edits(self) -> None:
        here = {"gallery_id": self.gallery.id}
        newest = select(edits.c.id).filter_by(**here).order_by(edits.c.id.desc())
        if last := self._connection.scalar(newest.offset(MAX_EDITS_KEPT).limit(1)):
            self._connection.execute(delete(edits).filter_by(**here).where(edits.c.id <= last))
            emptied = delete(groups).filter_by(**here, size=0)
            self._connection.execute(emptied.where(groups.c.edit_id <= last))


def list_edits(connection: Connection, gallery_id: int, paging: Paging) -> Page[Edit]:
    query = _EDITS.where(edits.c.gallery_id == gallery_id)
    return read_page(connection, query, edits.c.id, Edit.model_validate, paging, newest_first=True)


def undo_edit(write: Write, gallery: GalleryRecord, edit_id: str) -> None:
    connection, editor = write.connection, Editor(write, gallery)
    edit = connection.execute(select(edits).filter_by(gallery_id=gallery.id, uuid=edit_id)).first()
    if edit is None:
        raise NotFoundError(
            "unknown_edit",
            f"This gallery has no edit with that id. Only its latest {MAX_EDITS_KEPT} are kept.",
        )
    undo = Undo(**edit.undo)
    _check_can_undo(connection, gallery.id, edit.id, undo)
    # An undoing in between may have enrolled the same sightings anew.
    editor.withdraw(undo.enrolled_from)
    editor.delete_faces(undo.enrolled)
    for origin, row_ids in undo.moved:
        editor.move(_present_groups(connection, row_ids), origin)
    for group_id, person_id in undo.renamed:
        _give_back_name(editor, group_id, person_id, since=edit.id)
    for some in in_chunks(undo.confirmed):
        confirmed = update(sightings).where(sightings.c.id.in_(some))
        connection.execute(confirmed.values(recognised=True))
    for person_id, row_ids in undo.withdrawn:
        theirs = connection.scalars(select(faces.c.id).filter_by(person_id=person_id)).all()
        check_room_for_faces(len(theirs) + len(row_ids))
        editor.enroll(row_ids, person_id)
    _delete_if_bare(write, gallery, undo.new_person)
    connection.execute(delete(rejections).filter_by(edit_id=edit.id))
    connection.execute(delete(edits).filter_by(id=edit.id))
    write.audit("undo_edit", gallery.name, detail=edit_id)


def _give_back_name(editor: Editor, group_id: int, person_id: int | None, *, since: int) -> None:
    """Whatever identify has put there since the edit came for the name that is now taken away."""
    connection = editor.write.connection
    leaving = connection.scalar(select(groups.c.person_id).filter_by(id=group_id))
    editor.rename(group_id, leaving, person_id)
    if leaving is not None and leaving != person_id:
        followers = select(sightings.c.id).filter_by(group_id=group_id, recognised=True)
        row_ids = connection.scalars(followers.where(sightings.c.id > since)).all()
        theirs = groups_of_people(connection, [leaving])
        editor.move(dict.fromkeys(row_ids, group_id), theirs[0] if theirs else None)


def _present_groups(connection: Connection, row_ids: Collection[int]) -> dict[int, int | None]:
    query = select(sightings.c.id, sightings.c.group_id)
    chunks = (query.where(sightings.c.id.in_(some)) for some in in_chunks(row_ids))
    return {row_id: group for chunk in chunks for row_id, group in connection.execute(chunk)}


def _check_can_undo(connection: Connection, gallery_id: int, row_id: int, undo: Undo) -> None:
    later = select(edits.c.uuid, edits.c.undo["groups"]).filter_by(gallery_id=gallery_id)
    for uuid, touched in connection.execute(later.where(edits.c.id > row_id).order_by(-edits.c.id)):
        if not set(touched).isdisjoint(undo.groups):
            raise ConflictError(
                "edit_outdated", f"The later edit {uuid} changed the same group. Undo that first."
            )
    needed = {
        groups: {origin for origin, _ in (*undo.moved, *undo.renamed) if origin},
        people: {one for _, one in undo.renamed if one} | {one for one, _ in undo.withdrawn},
    }
    for table, ids in needed.items():
        if set(connection.scalars(select(table.c.id).where(table.c.id.in_(ids)))) != ids:
            raise ConflictError(
                "edit_outdated",
                "A group or person that it changed has since been merged or erased.",
            )


def _delete_if_bare(write: Write, gallery: GalleryRecord, person_id: int | None) -> None:
    """Somebody whom the naming made goes with it, unless they have gained anything since."""
    bare = select(people.c.uuid).filter_by(id=person_id, metadata_slot=None)
    for table in (faces, groups):
        bare = bare.where(~exists().where(table.c.person_id == people.c.id))
    if uuid := write.connection.scalar(bare):
        delete_person(write, gallery, read_person(write.connection, gallery.id, uuid))
