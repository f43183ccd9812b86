"""Sightings and their groups, as callers see them. The service and the client share these."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from faceodds.jobs import Job
from faceodds.records import EXAMPLE_PERSON_ID, Record
from faceodds.results import Candidate, PhotoResult, SeenFace

EXAMPLE_SIGHTING_ID = "3a7d90c4-6e21-4b8f-a5c3-1f4e8b62d709"
EXAMPLE_GROUP_ID = "c81b5f37-0d94-4a6e-b270-9e3a5d1c4f68"
EXAMPLE_GROUPING_ID = "96f2d0a8-4c15-47b3-8e9d-b7051c3a2e64"
EXAMPLE_EDIT_ID = "e45c7a19-b830-4d2f-96a1-5c0f3e8d7b92"

EditAction = Literal["name", "unname", "merge", "split", "reject"]


class MaybeNamed(Record):
    person: str | None = Field(examples=["Ada Lovelace"])
    """Null for somebody unknown."""
    person_id: str | None = Field(examples=[EXAMPLE_PERSON_ID])


class Sighting(MaybeNamed, SeenFace):
    """One face that was seen. It never takes part in identify."""

    sighting_id: str = Field(examples=[EXAMPLE_SIGHTING_ID])
    source: str = Field(examples=["2026/party/0042.jpg"])
    seen_at: datetime
    group_id: str | None = Field(examples=[EXAMPLE_GROUP_ID])
    has_crop: bool
    created_at: datetime


class AddedSightings(PhotoResult):
    sightings: list[Sighting]
    """One for each face, largest first. An `identify` key gets only those just added."""
    created: bool
    """False if nothing was added: the photo has no face, or was sent before with this source."""


class FoundSightings(Record):
    face: SeenFace | None
    """The face that was sought. Null in a search for a person."""
    sightings: list[Sighting]
    """In the order seen."""
    total: int = Field(examples=[1])
    next_cursor: str | None = Field(examples=[None])
    """Send the search again with it as `cursor`, for the next page."""


class Erasure(Record):
    erased: int = Field(examples=[12])
    """How many sightings were erased."""


class MovedSightings(Record):
    moved: int = Field(examples=[3])
    """How many sightings got the new source."""


class Group(MaybeNamed):
    """Sightings of one person, who may have several groups."""

    group_id: str = Field(examples=[EXAMPLE_GROUP_ID])
    size: int = Field(examples=[48])
    sightings: list[Sighting]
    """A sample of a few, in the order seen."""


class Grouping(Job):
    grouping_id: str = Field(examples=[EXAMPLE_GROUPING_ID])
    grouped: int | None = Field(default=None, examples=[None])
    """How many sightings it put into groups. Null until it is done."""
    new_groups: int | None = Field(default=None, examples=[None])


class Edit(Record):
    edit_id: str = Field(examples=[EXAMPLE_EDIT_ID])
    """For undoing it."""
    action: EditAction
    group_id: str | None = Field(examples=[EXAMPLE_GROUP_ID])
    """The group that it changed; after a split, the new one. Null if that has been erased."""
    person: str | None = Field(examples=["Ada Lovelace"])
    """That group's name now. Null if it has none."""
    size: int = Field(examples=[48])
    """That group's size now."""
    created_at: datetime


class EditedGroup(Edit):
    group: Group
    """As it is now. After a split, the new one."""
    faces_enrolled: int = Field(examples=[5])
    faces_deleted: int = Field(examples=[0])
    """Those that had been enrolled from sightings which have now lost that name."""
    also_matches: Candidate | None = Field(default=None, examples=[None])
    """After naming: somebody else whom the group matches, perhaps under a second label."""
