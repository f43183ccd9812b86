"""People as CompreFace's API has them: by name, in any case."""

from contextlib import suppress

from faceodds.access.gallery import OpenGallery
from faceodds.errors import ConflictError, NotFoundError
from faceodds.management.people import delete_person
from faceodds.records import Person
from faceodds.store import compreface, people
from faceodds.store.compreface import person_named


def unknown_subject() -> NotFoundError:
    return NotFoundError("unknown_person", "There is no subject of that name.")


def list_subjects(gallery: OpenGallery) -> list[str]:
    with gallery.read() as connection:
        return compreface.all_labels(connection, gallery.id)


def list_examples(
    gallery: OpenGallery, label: str | None, offset: int, limit: int
) -> tuple[list[tuple[str, str]], int]:
    with gallery.snapshot() as connection:
        return compreface.faces_from(connection, gallery.id, label, offset, limit)


def add_subject(gallery: OpenGallery, name: str) -> None:
    with gallery.write() as (write, record):
        if person_named(write.connection, gallery.id, name):
            raise ConflictError("person_exists", "Subject already exists.")
        person = people.create_person(write, record, name)
        write.audit("create_person", record.name, person.uuid)


def rename_subject(gallery: OpenGallery, name: str, new_name: str) -> bool:
    """Merges it into any other subject of the new name. Says whether anything changed."""
    with gallery.write() as (write, record):
        person = person_named(write.connection, gallery.id, name)
        if person is None:
            raise unknown_subject()
        namesake = person_named(write.connection, gallery.id, new_name)
        if namesake is None or namesake.id == person.id:
            people.update_person(write, record, person, label=new_name)
        else:
            people.merge_people(write, record, namesake, person)
    return new_name != person.label


def delete_subject(gallery: OpenGallery, name: str) -> Person | None:
    """Gives whom it deleted."""
    with gallery.read() as connection:
        person = person_named(connection, gallery.id, name)
    if person is None:
        return None
    with suppress(NotFoundError):  # Somebody else was quicker.
        delete_person(gallery, person.uuid)
    return person.public()
