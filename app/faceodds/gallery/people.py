"""Queries on people."""

import uuid
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from faceodds.errors import ConflictError, NotFoundError
from faceodds.gallery.faces import check_room_for_faces, delete_faces
from faceodds.gallery.paging import AnyRow, read_page
from faceodds.gallery.schema import faces, people
from faceodds.gallery.write import Write
from faceodds.labels import checked_metadata
from faceodds.records import Page, Person

_THEIRS = faces.c.person_id == people.c.id
_PEOPLE = select(
    people,
    people.c.label.label("person"),
    people.c.uuid.label("person_id"),
    select(func.count()).where(_THEIRS).scalar_subquery().label("faces"),
    select(faces.c.uuid)
    .where(_THEIRS)
    .order_by(faces.c.id)
    .limit(1)
    .scalar_subquery()
    .label("first_face_id"),
)
_IN_GALLERY = _PEOPLE.where(people.c.gallery_id == bindparam("gallery_id"))
_BY_LABEL = _IN_GALLERY.where(people.c.label == bindparam("label"))
_BY_UUID = _IN_GALLERY.where(people.c.uuid == bindparam("uuid"))
_INSERT = insert(people).returning(people)


def person_labelled(connection: Connection, gallery_id: int, label: str) -> AnyRow | None:
    return connection.execute(_BY_LABEL, {"gallery_id": gallery_id, "label": label}).first()


def read_person(connection: Connection, gallery_id: int, person_id: str) -> AnyRow:
    row = connection.execute(_BY_UUID, {"gallery_id": gallery_id, "uuid": person_id}).first()
    if row is None:
        raise NotFoundError("unknown_person", "This gallery has no person with that id.")
    return row


def list_people(
    connection: Connection,
    gallery_id: int,
    *,
    label: str | None = None,
    search: str | None = None,
    cursor: str | None,
    limit: int,
) -> Page[Person]:
    query = _PEOPLE.where(people.c.gallery_id == gallery_id)
    if label is not None:
        query = query.where(people.c.label == label)
    if search:
        query = query.where(people.c.folded_label.contains(search.casefold(), autoescape=True))
    return read_page(
        connection, query, people.c.id, Person.model_validate, cursor=cursor, limit=limit
    )


def create_person(
    write: Write, gallery: AnyRow, label: str, metadata: Mapping[str, Any] | None = None
) -> AnyRow:
    """The caller has checked, in this transaction, that the label is free."""
    write.added_people[gallery.id] += 1
    values = {
        "id": write.new_id(),
        "uuid": str(uuid.uuid4()),
        "gallery_id": gallery.id,
        "label": label,
        "folded_label": label.casefold(),
        "metadata": metadata or {},
        "suspended": False,
        "created_at": write.now,
    }
    return write.connection.execute(_INSERT, values).one()


def update_person(
    write: Write,
    gallery: AnyRow,
    person: AnyRow,
    *,
    label: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    suspended: bool | None = None,
) -> None:
    """None leaves that part as it is."""
    values: dict[str, Any] = {}
    if label is not None and label != person.label:
        if person_labelled(write.connection, gallery.id, label):
            raise ConflictError(
                "person_exists", "Somebody else has that label. Merge the two if they are one."
            )
        values.update(label=label, folded_label=label.casefold())
        write.audit("rename_person", gallery.name, person.uuid)
    if metadata is not None and metadata != person.metadata:
        values.update(metadata=metadata)
        write.audit("set_metadata", gallery.name, person.uuid)
    if suspended is not None and suspended != person.suspended:
        values.update(suspended=suspended)
        write.person_changed(gallery.id, person.id)
        write.audit("suspend_person" if suspended else "restore_person", gallery.name, person.uuid)
    if values:
        write.connection.execute(update(people).where(people.c.id == person.id).values(values))
        write.erases = True


def merge_people(write: Write, gallery: AnyRow, kept: AnyRow, merged: AnyRow) -> None:
    """`kept` gains the other's faces, the metadata keys that it lacks, and any suspension."""
    if kept.id == merged.id:
        raise ConflictError("same_person", "A person cannot be merged with themselves.")
    check_room_for_faces(kept.faces + merged.faces)
    write.connection.execute(
        update(faces).where(faces.c.person_id == merged.id).values(person_id=kept.id)
    )
    write.person_changed(gallery.id, kept.id)
    write.audit("merge_people", gallery.name, kept.uuid, detail=merged.uuid)
    update_person(
        write,
        gallery,
        kept,
        metadata=checked_metadata(merged.metadata | kept.metadata),
        suspended=kept.suspended or merged.suspended,
    )
    delete_person(write, gallery, merged)


def delete_person(write: Write, gallery: AnyRow, person: AnyRow) -> None:
    delete_faces(write, gallery.id, person.id)
    write.connection.execute(delete(people).where(people.c.id == person.id))
    write.added_people[gallery.id] -= 1
    write.audit("delete_person", gallery.name, person.uuid)
