"""Subjects, which are our people. Their names are looked up without regard to case."""

from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, Field
from sqlalchemy import Connection

from faceodds.api.compreface.replies import Deleted, Subject, Subjects, Updated
from faceodds.api.compreface.route import CompreFaceRouter, gallery_of
from faceodds.api.compreface.uploads import Lenient
from faceodds.api.guard import CurrentCaller, needs
from faceodds.calls import Label
from faceodds.errors import ConflictError, InvalidInputError, NotFoundError
from faceodds.labels import clean_label
from faceodds.records import Role
from faceodds.store import people
from faceodds.store.compreface import all_labels, person_named
from faceodds.store.galleries import empty_gallery
from faceodds.store.paging import AnyRow

_LONGEST_NAME = 50

SubjectPath = Annotated[str, Path(examples=["Ada Lovelace"])]

router = CompreFaceRouter("/recognition/subjects")


def _fits_in_a_path(name: str) -> str:
    if len(name) > _LONGEST_NAME:
        raise InvalidInputError("bad_label", f"A name has at most {_LONGEST_NAME} characters.")
    if not set(name).isdisjoint(";/\\"):
        raise InvalidInputError("forbidden_character", "A name may not hold ; / or \\.")
    return name


class SubjectName(Lenient):
    subject: Annotated[Label, AfterValidator(_fits_in_a_path)] = Field(examples=["Ada Lovelace"])


@router.post("", status_code=201, summary="Add a subject with no examples")
@needs(Role.ENROLL)
def add_subject(caller: CurrentCaller, new: SubjectName) -> Subject:
    with caller.write_to(gallery_of(caller).name) as (write, gallery):
        if person_named(write.connection, gallery.id, new.subject):
            raise ConflictError("person_exists", "Subject already exists.")
        person = people.create_person(write, gallery, new.subject)
        write.audit("create_person", gallery.name, person.uuid)
    return Subject(subject=new.subject)


@router.get("", summary="List every subject")
@needs(Role.ENROLL)
def list_subjects(caller: CurrentCaller) -> Subjects:
    with caller.service.database.read() as connection:
        return Subjects(subjects=all_labels(connection, gallery_of(caller).id))


@router.delete("", summary="Delete every subject")
@needs(Role.ADMIN)
def delete_subjects(caller: CurrentCaller) -> Deleted:
    """Both SDKs also send this when they are asked to delete an empty name."""
    with caller.write_to(gallery_of(caller).name) as (write, gallery):
        empty_gallery(write, gallery)
    return Deleted(deleted=gallery.people)


@router.put("/{subject}", summary="Rename a subject")
@needs(Role.ENROLL)
def rename_subject(caller: CurrentCaller, subject: SubjectPath, new: SubjectName) -> Updated:
    """If another subject has the new name, the two are merged."""
    with caller.write_to(gallery_of(caller).name) as (write, gallery):
        person = _read_subject(write.connection, gallery.id, subject)
        namesake = person_named(write.connection, gallery.id, new.subject)
        if namesake is None or namesake.id == person.id:
            people.update_person(write, gallery, person, label=new.subject)
        else:
            people.merge_people(write, gallery, namesake, person)
    return Updated(updated=new.subject != person.label)


@router.delete("/{subject}", summary="Delete a subject and their examples")
@needs(Role.ENROLL)
def delete_subject(caller: CurrentCaller, subject: SubjectPath) -> Subject:
    with caller.write_to(gallery_of(caller).name) as (write, gallery):
        person = _read_subject(write.connection, gallery.id, subject)
        people.delete_person(write, gallery, person)
    return Subject(subject=person.label)


def _read_subject(connection: Connection, gallery_id: int, name: str) -> AnyRow:
    person = person_named(connection, gallery_id, clean_label(name))
    if person is None:
        raise NotFoundError("unknown_person", "There is no subject of that name.")
    return person
