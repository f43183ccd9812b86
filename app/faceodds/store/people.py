"""Queries on people."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from faceodds.errors import ConflictError, NotFoundError
from faceodds.folding import holds, search_key, search_terms
from faceodds.labels import checked_metadata, plain_spaces
from faceodds.records import Page, Paging, PeopleOrder, Person
from faceodds.store.contents import (
    LABEL,
    METADATA,
    TEXTS,
    label_bucket,
    label_content,
    metadata_content,
)
from faceodds.store.different_people import others_of, tell_apart
from faceodds.store.faces import NewFace, add_faces, check_room_for_faces, delete_faces
from faceodds.store.jobs import recognise_afresh
from faceodds.store.label_index import Entry, find_labels, index_labels
from faceodds.store.reading import AnyRow, read_page, typed
from faceodds.store.records import GalleryRecord, PersonRecord
from faceodds.store.sightings import erase_sightings_of, hand_over_sightings
from faceodds.store.tables import faces, people
from faceodds.store.write import Write

_THEIRS = faces.c.person_id == people.c.id
FACE_COUNT = select(func.count()).where(_THEIRS).scalar_subquery().label("faces")
_PEOPLE = select(
    people,
    LABEL,
    METADATA,
    FACE_COUNT,
    select(faces.c.uuid)
    .where(_THEIRS)
    .order_by(faces.c.id)
    .limit(1)
    .scalar_subquery()
    .label("first_face_id"),
)
_IN_GALLERY = _PEOPLE.where(people.c.gallery_id == bindparam("gallery_id"))
_IN_BUCKET = _IN_GALLERY.where(people.c.label_bucket == bindparam("bucket"))
_BY_ID = _PEOPLE.where(people.c.id == bindparam("id"))
_BY_UUID = _IN_GALLERY.where(people.c.uuid == bindparam("uuid"))


@dataclass(frozen=True)
class NewPerson:
    """The last four are given only for a person who comes from another store."""

    label: str
    metadata: Mapping[str, Any] | None = None
    faces: Sequence[NewFace] = ()
    suspended: bool = False
    id: int | None = None
    uuid: str | None = None
    created_at: datetime | None = None
    differs_from: Sequence[int] = ()  # newer people, by their ids in that store


def person_labelled(connection: Connection, gallery_id: int, label: str) -> PersonRecord | None:
    """The one with exactly this label, else the one whose label differs only in kinds of space."""
    alike = _labelled_alike(connection, gallery_id, label)
    found = [person for person in alike if person.label == label] or alike
    if len(found) > 1:
        raise ConflictError(
            "ambiguous_label",
            "Several people have that label, with different no-break or zero-width spaces. "
            "Spell one exactly, or merge them.",
        )
    return next(iter(found), None)


def _labelled_alike(connection: Connection, gallery_id: int, label: str) -> list[PersonRecord]:
    """Only a store of format 1 can have left more than one."""
    rows = connection.execute(_IN_BUCKET, {"gallery_id": gallery_id, "bucket": label_bucket(label)})
    plain = plain_spaces(label)
    return [typed(PersonRecord, row) for row in rows.all() if plain_spaces(row.label) == plain]


def labels_maybe_taken(connection: Connection, gallery_id: int, labels: Sequence[str]) -> set[str]:
    """All but those that nobody in the gallery can have, in any case or spacing."""
    buckets = list(map(label_bucket, labels))
    query = select(people.c.label_bucket).where(
        people.c.gallery_id == gallery_id, people.c.label_bucket.in_(buckets)
    )
    used = set(connection.scalars(query))
    return {label for label, bucket in zip(labels, buckets, strict=True) if bucket in used}


def first_taken_label(connection: Connection, gallery_id: int, labels: Sequence[str]) -> str | None:
    """One of these labels that somebody in the gallery has, to the character."""
    query = select(people.c.id, LABEL).where(
        people.c.gallery_id == gallery_id,
        people.c.label_bucket.in_(list(map(label_bucket, labels))),
    )
    wanted = set(labels)
    return next((row.label for row in connection.execute(query).all() if row.label in wanted), None)


def read_person(connection: Connection, gallery_id: int, person_id: str) -> PersonRecord:
    row = connection.execute(_BY_UUID, {"gallery_id": gallery_id, "uuid": person_id}).first()
    if row is None:
        raise NotFoundError("unknown_person", "This gallery has no person with that id.")
    return typed(PersonRecord, row)


def everybody_in(connection: Connection, gallery_id: int) -> Sequence[int]:
    """Their row ids, oldest first."""
    query = select(people.c.id).where(people.c.gallery_id == gallery_id)
    return connection.scalars(query.order_by(people.c.id)).all()


def list_people(
    connection: Connection,
    gallery_id: int,
    paging: Paging,
    label: str | None = None,
    search: str | None = None,
    order: PeopleOrder = "oldest",
) -> Page[Person]:
    terms = search_terms(search or "")
    if label is not None or (search and not terms):
        person = None if label is None else person_labelled(connection, gallery_id, label)
        is_found = person and all(holds(search_key(person.label), term) for term in terms)
        return Page(items=[person.public()] if person and is_found else [], next_cursor=None)
    # A cursor is a row id and, in the order of names, a dot and that person's key in hex.
    row_id, _, key = (paging.cursor or "").partition(".")
    if not terms and order != "name":
        query = _PEOPLE.where(people.c.gallery_id == gallery_id)
        by_id = Paging(paging.limit, row_id or None)
        return read_page(
            connection, query, people.c.id, _public, by_id, newest_first=order == "newest"
        )
    after = Entry(bytes.fromhex(key).decode(errors="replace"), int(row_id)) if row_id else None
    found = find_labels(connection, gallery_id, terms, order, after, paging.limit + 1)
    places = {entry.person_id: place for place, entry in enumerate(found[: paging.limit])}
    rows = connection.execute(_PEOPLE.where(people.c.id.in_(places))).all()
    cursor = None
    if len(found) > paging.limit:
        last = found[-2]
        cursor = str(last.person_id) + (f".{last.key.encode().hex()}" if order == "name" else "")
    items = [_public(row) for row in sorted(rows, key=lambda row: places[row.id])]
    return Page(items=items, next_cursor=cursor)


def list_different(connection: Connection, person: PersonRecord, paging: Paging) -> Page[Person]:
    query = _PEOPLE.where(people.c.id.in_(others_of(person.id)))
    return read_page(connection, query, people.c.id, _public, paging)


def _public(row: AnyRow) -> Person:
    return typed(PersonRecord, row).public()


def create_person(
    write: Write, gallery: GalleryRecord, label: str, metadata: Mapping[str, Any] | None = None
) -> PersonRecord:
    """The caller has checked, in this transaction, that the label is free."""
    (row_id,) = add_people(write, gallery, [NewPerson(label, metadata)])
    return typed(PersonRecord, write.connection.execute(_BY_ID, {"id": row_id}).one())


def add_people(write: Write, gallery: GalleryRecord, newcomers: Sequence[NewPerson]) -> list[int]:
    """With their faces. The caller has checked that the labels are free, and audits."""
    labels = TEXTS.fill(write, [label_content(person.label) for person in newcomers])
    metadata = TEXTS.fill(write, [metadata_content(person.metadata) for person in newcomers])
    row_ids = [person.id or write.new_id() for person in newcomers]
    rows = [
        {
            "id": row_ids[place],
            "uuid": person.uuid or str(uuid4()),
            "gallery_id": gallery.id,
            "label_slot": labels[place],
            "label_bucket": label_bucket(person.label),
            "metadata_slot": metadata[place],
            "suspended": person.suspended,
            "created_at": person.created_at or write.now,
        }
        for place, person in enumerate(newcomers)
    ]
    write.insert(people, rows)
    labelled = zip(row_ids, newcomers, strict=True)
    index_labels(write, gallery.id, {row_id: person.label for row_id, person in labelled})
    write.added_people[gallery.id] += len(rows)
    owners = zip(row_ids, newcomers, strict=True)
    add_faces(write, gallery, [(row_id, face) for row_id, one in owners for face in one.faces])
    return row_ids


def update_person(
    write: Write,
    gallery: GalleryRecord,
    person: PersonRecord,
    *,
    label: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    suspended: bool | None = None,
) -> None:
    """None leaves that part as it is."""
    values: dict[str, Any] = {}
    theirs = people.c.id == person.id
    if label is not None and label != person.label:
        alike = _labelled_alike(write.connection, gallery.id, label)
        if any(other.id != person.id for other in alike):
            raise ConflictError(
                "person_exists", "Somebody else has that label. Merge the two if they are one."
            )
        TEXTS.erase(write, select(people.c.label_slot).where(theirs))
        (slot,) = TEXTS.fill(write, [label_content(label)])
        values.update(label_slot=slot, label_bucket=label_bucket(label))
        index_labels(write, gallery.id, {person.id: label})
        write.audit("rename_person", gallery.name, person.uuid)
    if metadata is not None and _as_json(metadata) != _as_json(person.metadata):
        TEXTS.erase(write, select(people.c.metadata_slot).where(theirs))
        (slot,) = TEXTS.fill(write, [metadata_content(metadata)])
        values.update(metadata_slot=slot)
        write.audit("set_metadata", gallery.name, person.uuid)
    if suspended is not None and suspended != person.suspended:
        values.update(suspended=suspended)
        if not suspended:
            recognise_afresh(write, gallery.id)
        write.person_changed(gallery.id, person.id)
        write.audit("suspend_person" if suspended else "restore_person", gallery.name, person.uuid)
    if values:
        write.connection.execute(update(people).where(theirs).values(values))


def merge_people(
    write: Write, gallery: GalleryRecord, kept: PersonRecord, merged: PersonRecord
) -> None:
    """`kept` gains the other's faces, the metadata keys that it lacks, and any suspension."""
    if kept.id == merged.id:
        raise ConflictError("same_person", "A person cannot be merged with themselves.")
    check_room_for_faces(kept.faces + merged.faces)
    write.connection.execute(
        update(faces).where(faces.c.person_id == merged.id).values(person_id=kept.id)
    )
    hand_over_sightings(write, merged.id, to=kept.id)
    write.person_changed(gallery.id, kept.id)
    write.audit("merge_people", gallery.name, kept.uuid, detail=merged.uuid)
    update_person(
        write,
        gallery,
        kept,
        metadata=checked_metadata(merged.metadata | kept.metadata),
        suspended=kept.suspended or merged.suspended,
    )
    tell_apart(write, kept.id, write.connection.scalars(others_of(merged.id)).all())
    delete_person(write, gallery, merged)


def delete_person(write: Write, gallery: GalleryRecord, person: PersonRecord) -> None:
    erase_sightings_of(write, gallery.id, person.id)
    delete_faces(write, gallery.id, person.id)
    erase_people(write, people.c.id == person.id)
    index_labels(write, gallery.id, {person.id: None})
    write.added_people[gallery.id] -= 1
    write.audit("delete_person", gallery.name, person.uuid)


def erase_people(write: Write, doomed: ColumnElement[bool]) -> None:
    """Once their faces and groups are gone. The caller keeps the counts, label index and logs."""
    for slot in (people.c.label_slot, people.c.metadata_slot):
        TEXTS.erase(write, select(slot).where(doomed))
    write.connection.execute(delete(people).where(doomed))


def _as_json(metadata: Mapping[str, Any]) -> str:
    """To compare: Python holds 1, 1.0 and true equal."""
    return json.dumps(metadata, sort_keys=True)
