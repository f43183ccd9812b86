"""The people of a gallery."""

from faceodds.access.gallery import OpenGallery
from faceodds.calls import PersonChanges
from faceodds.errors import ConflictError
from faceodds.labels import clean_label
from faceodds.records import Page, Paging, PeopleOrder, Person
from faceodds.sightings.search import unnamed_sightings_of
from faceodds.store import different_people, people
from faceodds.store.sightings import erase_sightings


def list_people(
    gallery: OpenGallery, paging: Paging, label: str | None, search: str | None, order: PeopleOrder
) -> Page[Person]:
    label = None if label is None else clean_label(label)
    search = clean_label(search) if search and search.strip() else None
    with gallery.read() as connection:
        return people.list_people(connection, gallery.id, paging, label, search, order)


def read_person(gallery: OpenGallery, person_id: str) -> Person:
    with gallery.read() as connection:
        return people.read_person(connection, gallery.id, person_id).public()


def update_person(gallery: OpenGallery, person_id: str, changes: PersonChanges) -> Person:
    with gallery.write() as (write, record):
        people.update_person(
            write,
            record,
            people.read_person(write.connection, gallery.id, person_id),
            label=changes.person,
            metadata=changes.metadata,
            suspended=changes.suspended,
        )
        return people.read_person(write.connection, gallery.id, person_id).public()


def merge_people(gallery: OpenGallery, person_id: str, *, into: str) -> Person:
    with gallery.write() as (write, record):
        kept = people.read_person(write.connection, gallery.id, into)
        merged = people.read_person(write.connection, gallery.id, person_id)
        people.merge_people(write, record, kept, merged)
        return people.read_person(write.connection, gallery.id, into).public()


def delete_person(gallery: OpenGallery, person_id: str) -> None:
    """With their sightings, even those that have no name yet."""
    with gallery.read() as connection:
        person = people.read_person(connection, gallery.id, person_id)
    seen = unnamed_sightings_of(gallery, person)
    with gallery.write() as (write, record):
        person = people.read_person(write.connection, gallery.id, person_id)
        erase_sightings(write, gallery.id, seen)
        people.delete_person(write, record, person)


def list_different(gallery: OpenGallery, person_id: str, paging: Paging) -> Page[Person]:
    with gallery.read() as connection:
        person = people.read_person(connection, gallery.id, person_id)
        return people.list_different(connection, person, paging)


def mark_different(gallery: OpenGallery, person_id: str, other_id: str, *, differ: bool) -> None:
    with gallery.write() as (write, record):
        one, other = (
            people.read_person(write.connection, gallery.id, its) for its in (person_id, other_id)
        )
        if one.id == other.id:
            raise ConflictError("same_person", "A person cannot differ from themselves.")
        if differ:
            different_people.tell_apart(write, one.id, [other.id])
        else:
            different_people.forget_difference(write, one.id, other.id)
        action = "mark_different" if differ else "unmark_different"
        write.audit(action, record.name, one.uuid, detail=other.uuid)
