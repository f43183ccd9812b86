"""Subjects, which are our people. Their names are looked up without regard to case."""

from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, Field

from faceodds.api.compreface.replies import Deleted, Subject, Subjects, Updated
from faceodds.api.compreface.route import CompreFaceRouter
from faceodds.api.compreface.uploads import Lenient
from faceodds.api.guard import CurrentCaller, needs
from faceodds.calls import Label
from faceodds.errors import InvalidInputError
from faceodds.labels import clean_label
from faceodds.management import subjects
from faceodds.management.galleries import empty_gallery
from faceodds.records import Role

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
    subjects.add_subject(caller.own_gallery(), new.subject)
    return Subject(subject=new.subject)


@router.get("", summary="List every subject")
@needs(Role.ENROLL)
def list_subjects(caller: CurrentCaller) -> Subjects:
    return Subjects(subjects=subjects.list_subjects(caller.own_gallery()))


@router.delete("", summary="Delete every subject")
@needs(Role.ADMIN)
def delete_subjects(caller: CurrentCaller) -> Deleted:
    """Both SDKs also send this when they are asked to delete an empty name."""
    return Deleted(deleted=empty_gallery(caller.own_gallery()))


@router.put("/{subject}", summary="Rename a subject")
@needs(Role.ENROLL)
def rename_subject(caller: CurrentCaller, subject: SubjectPath, new: SubjectName) -> Updated:
    """If another subject has the new name, the two are merged."""
    changed = subjects.rename_subject(caller.own_gallery(), clean_label(subject), new.subject)
    return Updated(updated=changed)


@router.delete("/{subject}", summary="Delete a subject and their examples")
@needs(Role.ENROLL)
def delete_subject(caller: CurrentCaller, subject: SubjectPath) -> Subject:
    deleted = subjects.delete_subject(caller.own_gallery(), clean_label(subject))
    if deleted is None:
        raise subjects.unknown_subject()
    return Subject(subject=deleted.person)
