"""The people of a gallery."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from faceodds.api.guard import CurrentCaller, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.parameters import GalleryPath, PageQuery, PeoplePageQuery, PersonPath
from faceodds.calls import Call, PersonChanges
from faceodds.labels import ID_PATTERN
from faceodds.management import people
from faceodds.records import EXAMPLE_PERSON_ID, Page, PeopleOrder, Person, Role

router = guarded_router("People", "/galleries/{gallery}/people")


class OtherPerson(Call):
    person_id: str = Field(pattern=ID_PATTERN, examples=[EXAMPLE_PERSON_ID])


@router.get("", **documented("List a gallery's people"))
@needs(Role.ENROLL)
def list_people(
    caller: CurrentCaller,
    gallery: GalleryPath,
    paging: PeoplePageQuery,
    person: Annotated[str | None, Query(description="Only the one with this label.")] = None,
    search: Annotated[
        str | None,
        Query(
            description="Only those whose label holds each word, in any case and without accents."
        ),
    ] = None,
    order: PeopleOrder = "oldest",
) -> Page[Person]:
    return people.list_people(caller.gallery(gallery), paging, person, search, order)


@router.get("/{person_id}", **documented("Read a person"))
@needs(Role.ENROLL)
def read_person(caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath) -> Person:
    return people.read_person(caller.gallery(gallery), person_id)


@router.patch("/{person_id}", **documented("Rename or suspend a person, or set their metadata"))
@needs(Role.ENROLL)
def update_person(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, changes: PersonChanges
) -> Person:
    return people.update_person(caller.gallery(gallery), person_id, changes)


@router.post("/{person_id}/merge", **documented("Merge another person into this one"))
@needs(Role.ENROLL)
def merge_people(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, other: OtherPerson
) -> Person:
    """The person in the URL stays and gains the other's faces, the metadata keys that they lack,
    and any suspension. The person in the body is deleted."""
    return people.merge_people(caller.gallery(gallery), other.person_id, into=person_id)


@router.delete(
    "/{person_id}",
    status_code=204,
    **documented("Delete a person, their faces and their sightings"),
)
@needs(Role.ENROLL)
def delete_person(caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath) -> None:
    """Sightings that have no name yet go too, if a search for the person finds them."""
    people.delete_person(caller.gallery(gallery), person_id)


@router.get("/{person_id}/different", **documented("List those marked as not being this person"))
@needs(Role.ENROLL)
def list_different(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, paging: PageQuery
) -> Page[Person]:
    return people.list_different(caller.gallery(gallery), person_id, paging)


@router.put(
    "/{person_id}/different/{other_id}",
    status_code=204,
    **documented("Mark two look-alikes as different people"),
)
@needs(Role.ENROLL)
def mark_different(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, other_id: PersonPath
) -> None:
    """Gallery checks then leave the pair out. It does not change who matches."""
    people.mark_different(caller.gallery(gallery), person_id, other_id, differ=True)


@router.delete(
    "/{person_id}/different/{other_id}",
    status_code=204,
    **documented("Let checks list two people as duplicates again"),
)
@needs(Role.ENROLL)
def unmark_different(
    caller: CurrentCaller, gallery: GalleryPath, person_id: PersonPath, other_id: PersonPath
) -> None:
    people.mark_different(caller.gallery(gallery), person_id, other_id, differ=False)
