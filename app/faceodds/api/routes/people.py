"""The people of a gallery."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import (
    ID_PATTERN,
    PAGE_SIZE,
    Cursor,
    GalleryPath,
    PageSize,
    PersonPath,
)
from faceodds.calls import Call, Label, Metadata
from faceodds.labels import clean_label
from faceodds.records import EXAMPLE_PERSON_ID, Page, Person, Role
from faceodds.store import people

router = guarded_router("People", "/galleries/{gallery}/people")


class PersonChanges(Call):
    """What is left out stays as it is."""

    person: Label | None = None
    """A new label."""
    metadata: Metadata | None = Field(default=None, examples=[{"desk": 12}])
    """Replaces the person's metadata."""
    suspended: bool | None = Field(default=None, examples=[False])
    """A suspended person keeps their faces but never matches."""


class OtherPerson(Call):
    person_id: str = Field(pattern=ID_PATTERN, examples=[EXAMPLE_PERSON_ID])


@router.get("", **documented("List a gallery's people, oldest first", 404))
@needs(Role.ENROLL)
def list_people(
    caller: CurrentCaller,
    gallery: GalleryPath,
    person: Annotated[str | None, Query(description="Only the one with this label.")] = None,
    search: Annotated[
        str | None, Query(description="Only those whose label holds this, in any case.")
    ] = None,
    cursor: Cursor = None,
    limit: PageSize = PAGE_SIZE,
) -> Page[Person]:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        return people.list_people(
            connection,
            gallery_id,
            label=None if person is None else clean_label(person),
            search=clean_label(search) if search and search.strip() else None,
            cursor=cursor,
            limit=limit,
        )


@router.get("/{person_id}", **documented("Read a person", 404))
@needs(Role.ENROLL)
def read_person(caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath) -> Person:
    gallery_id = caller.gallery(gallery).id
    with caller.service.database.read() as connection:
        return Person.model_validate(people.read_person(connection, gallery_id, person_id))


@router.patch(
    "/{person_id}", **documented("Rename or suspend a person, or set their metadata", 404, 409, 507)
)
@needs(Role.ENROLL)
def update_person(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, changes: PersonChanges
) -> Person:
    with caller.write_to(gallery) as (write, row):
        people.update_person(
            write,
            row,
            people.read_person(write.connection, row.id, person_id),
            label=changes.person,
            metadata=changes.metadata,
            suspended=changes.suspended,
        )
        return Person.model_validate(people.read_person(write.connection, row.id, person_id))


@router.post(
    "/{person_id}/merge", **documented("Merge another person into this one", 404, 409, 507)
)
@needs(Role.ENROLL)
def merge_people(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, other: OtherPerson
) -> Person:
    """The person in the URL stays and gains the other's faces, the metadata keys that they lack,
    and any suspension. The person in the body is deleted."""
    with caller.write_to(gallery) as (write, row):
        kept = people.read_person(write.connection, row.id, person_id)
        merged = people.read_person(write.connection, row.id, other.person_id)
        people.merge_people(write, row, kept, merged)
        return Person.model_validate(people.read_person(write.connection, row.id, person_id))


@router.delete(
    "/{person_id}", status_code=204, **documented("Delete a person and their faces", 404, 507)
)
@needs(Role.ENROLL)
def delete_person(caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath) -> None:
    with caller.write_to(gallery) as (write, row):
        people.delete_person(write, row, people.read_person(write.connection, row.id, person_id))
