"""The people of a gallery."""

from faceodds.access.gallery import OpenGallery
from faceodds.calls import PersonChanges
from faceodds.labels import clean_label
from faceodds.records import Page, Paging, Person
from faceodds.store import people


def list_people(
    gallery: OpenGallery, paging: Paging, label: str | None, search: str | None
) -> Page[Person]:
    label = None if label is None else clean_label(label)
    search = clean_label(search) if search and search.strip() else None
    with gallery.read() as connection:
        return people.list_people(connection, gallery.id, paging, label, search)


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
    with gallery.write() as (write, record):
        person = people.read_person(write.connection, gallery.id, person_id)
        people.delete_person(write, record, person)
