"""The fields of the calls on sightings and groups, with their rules and defaults."""

from datetime import datetime
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from faceodds.calls import Call, FaceCall, Finding, Id, Label, Rate, Track
from faceodds.defaults import OneFace
from faceodds.errors import InvalidInputError
from faceodds.limits import MAX_PAGE_SIZE, MAX_SOURCE_LENGTH

# Of a list that is not in the order of its ids: the last entry's place in that order, and its id.
KEYSET_PATTERN = r"^[0-9]{1,17}-[0-9]{1,18}$"
SOURCE_PATTERN = r"^[^\x00]+$"


def _checked_time(time: datetime) -> datetime:
    if not 1000 < time.year < 3000:
        raise ValueError("the year must lie between 1000 and 3000")
    return time


Source = Annotated[str, Field(max_length=MAX_SOURCE_LENGTH, pattern=SOURCE_PATTERN)]
SightingIds = Annotated[list[Id], Field(min_length=1, max_length=MAX_PAGE_SIZE)]


def _check_one_of(call: Call, *names: str) -> None:
    if sum(getattr(call, name) is not None for name in names) != 1:
        raise InvalidInputError("invalid_field", f"Give exactly one of {', '.join(names)}.")


class Sourced(Call):
    source: Source = Field(examples=["2026/party/0042.jpg"])
    """Your own text for where the photo came from, such as a path or a camera. It is never
    opened."""
    seen_at: Annotated[AwareDatetime, AfterValidator(_checked_time)] | None = None
    """When the photo was taken, with a time zone. By default, now."""


class SightingCall(Sourced, Finding, FaceCall):
    pass


class TrackSightingCall(Sourced, Track):
    pass


class SourceChange(Call):
    source: Source = Field(examples=["2026/party/0042.jpg"])
    """The present one, to the letter."""
    new_source: Source = Field(examples=["2026/wedding/0042.jpg"])


class SoughtFace(FaceCall):
    face: OneFace = "only"
    """Which face to take. `only` refuses a photo of several."""
    max_false_match_rate: Rate | None = None
    """The most risk that you accept of getting a stranger's sightings among them. By default the
    gallery's own, else 0.0001 for each sighting and 0.001 at most."""


class SightingSearch(SoughtFace):
    face: OneFace = "largest"
    """Which face to take. `only` refuses a photo of several."""
    person: Label | None = None
    """In place of `image`: an enrolled person's label. It also finds sightings without a name."""
    person_id: Id | None = None
    """In place of `person`."""
    limit: int = Field(default=MAX_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = Field(default=None, pattern=KEYSET_PATTERN)
    """The last page's `next_cursor`."""

    @model_validator(mode="after")
    def _seeks_one_thing(self) -> Self:
        if self.person or self.person_id:
            _check_one_of(self, "image", "embedding", "person", "person_id")
        return self


class SightingFilter(NamedTuple):
    """Which sightings are asked for. None stands for any."""

    person_id: str | None = None
    group_id: str | None = None
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    unknown: bool | None = None
    grouped: bool | None = None
    ids: list[str] | None = None


class SomeSightings(Call):
    sighting_ids: SightingIds


class Naming(Call):
    person: Label | None = None
    """A label. A new one makes a new person."""
    person_id: Id | None = Field(default=None, examples=[None])
    """In place of `person`: somebody who is enrolled."""
    force: bool = False
    """Name the group even if it is clearly not that person."""

    @model_validator(mode="after")
    def _names_somebody(self) -> Self:
        _check_one_of(self, "person", "person_id")
        return self


class GroupMerge(Call):
    group_id: Id | None = None
    """The group to take in."""
    sighting_ids: SightingIds | None = Field(default=None, examples=[None])
    """In place of `group_id`: sightings to take in, from any group or none."""
    force: bool = False
    """Merge the groups even if they are clearly different people."""

    @model_validator(mode="after")
    def _takes_one_thing(self) -> Self:
        _check_one_of(self, "group_id", "sighting_ids")
        return self
