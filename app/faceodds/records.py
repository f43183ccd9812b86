"""What is stored, as callers see it. The service and the client share these types."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from faceodds.defaults import DEFAULT_GALLERY

EXAMPLE_PERSON_ID = "0b9f6c1e-5a0d-4d6b-9a57-3f0c8e2d7a41"
EXAMPLE_FACE_ID = "7c2e41d8-93b6-4f1a-8d05-6e7b1a9c4f32"

Item = TypeVar("Item")
PeopleOrder = Literal["oldest", "newest", "name"]


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Paging(NamedTuple):
    """Which page is asked for."""

    limit: int
    cursor: str | None = None


# For generic models. Before Python 3.13, pydantic seeks the docstrings of each `Page[Item]` in
# every frame of the stack, in vain. Together they would cost a start most of a second.
NO_FIELD_DOCSTRINGS = ConfigDict(use_attribute_docstrings=False)


class Page(Record, Generic[Item]):
    model_config = NO_FIELD_DOCSTRINGS

    items: list[Item]
    next_cursor: str | None = Field(
        examples=[None], description="Pass it as `cursor` for the next page. Null on the last page."
    )


class Gallery(Record):
    name: str = Field(examples=[DEFAULT_GALLERY])
    people: int = Field(examples=[120])
    faces: int = Field(examples=[310])
    max_false_match_rate: float | None = Field(examples=[None])
    """Replaces the default rate for calls that give none of their own."""
    keep_crops: bool
    """Without crops there are no thumbnails, and faces cannot move to another encoder."""
    audit_decisions: bool = Field(examples=[False])
    """Whether each identify and verify decision goes into the audit log."""
    sightings: int = Field(default=0, examples=[0])
    sighting_days: float | None = Field(default=None, examples=[None])
    """How long a sighting lasts after it was added, or null for good."""
    identify_keys_add_sightings: bool = False
    """Whether an `identify` key, such as a camera's, may add sightings. It never reads them."""
    created_at: datetime


class Person(Record):
    person: str = Field(examples=["Ada Lovelace"])
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    metadata: dict[str, Any] = Field(examples=[{"desk": 12}])
    suspended: bool = Field(examples=[False])
    """A suspended person never matches."""
    faces: int = Field(examples=[3])
    first_face_id: str | None = Field(examples=[EXAMPLE_FACE_ID])
    created_at: datetime


class Quality(Record):
    score: float = Field(examples=[0.92])
    """From 0, useless, to 1."""
    reasons: list[str] = Field(examples=[[]])
    """Any of `small`, `blurred`, `compressed`, `dark`, `turned_away` and `cut_off`."""


class StoredFace(Record):
    face_id: str = Field(examples=[EXAMPLE_FACE_ID])
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    person: str = Field(examples=["Ada Lovelace"])
    quality: Quality | None
    """Null for a face that was enrolled as an embedding."""
    has_crop: bool
    created_at: datetime


class Crops(Record):
    jpegs: dict[str, str] = Field(examples=[{EXAMPLE_FACE_ID: "/9j/4AAQ..."}])
    """In base64, by id. What is unknown, or has no crop, is left out."""


class Role(StrEnum):
    """Each role may do all that the one before it may."""

    IDENTIFY = "identify"
    ENROLL = "enroll"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(other)


class Key(Record):
    key_id: str = Field(examples=["d41f0a6c-2b7e-4c93-a1d8-905e3c7b6f24"])
    name: str = Field(examples=["front door"])
    role: Role
    galleries: list[str] | None = Field(examples=[["staff"]])
    """The only galleries that it may use, or null for all."""
    rate_limit: int | None = Field(examples=[600])
    """Requests a minute, or null for no limit."""
    created_at: datetime
    revoked_at: datetime | None = Field(examples=[None])
    expires_at: datetime | None = Field(default=None, examples=[None])
    """When it stops working, or null for never."""


class NewKey(Key):
    key: str = Field(examples=["fo_..."])
    """The secret. Only its hash is stored, so it is shown this once."""


class Access(Record):
    key_id: str = Field(examples=["d41f0a6c-2b7e-4c93-a1d8-905e3c7b6f24"])
    role: Role
    every_gallery: bool
    """False for a key that is tied to galleries. `/v1/galleries` lists them."""


class AuditEntry(Record):
    at: datetime
    key_id: str
    action: str = Field(examples=["enroll"])
    gallery: str | None = Field(examples=[DEFAULT_GALLERY])
    person_id: str | None = Field(examples=[EXAMPLE_PERSON_ID])
    face_id: str | None = Field(examples=[EXAMPLE_FACE_ID])
    detail: str | None = Field(examples=[None])
    """A decision's outcome, or the id of another thing that the action touched."""
    false_match_rate: float | None = Field(default=None, examples=[None])
    """Of a decision: the rate of the person verified, or of the best candidate."""
    max_false_match_rate: float | None = Field(default=None, examples=[None])
    """Of a decision: the limit that it was held to."""


class AuditFilter(NamedTuple):
    """Which entries are asked for. None stands for any."""

    gallery: str | None = None
    person_id: str | None = None
    key_id: str | None = None
    action: str | None = None
    since: datetime | None = None
    until: datetime | None = None
