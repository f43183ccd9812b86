"""A gallery check and its findings, as callers see them. The service and the client share these."""

from pydantic import Field

from faceodds.calls import Call
from faceodds.defaults import DEFAULT_FALSE_PAIRS
from faceodds.jobs import Job, JobState
from faceodds.records import EXAMPLE_FACE_ID, EXAMPLE_PERSON_ID, Record

EXAMPLE_CHECK_ID = "5e8a3b72-1c4d-4f09-b6e3-2d9f7a0c8b15"

CheckState = JobState


class CheckCall(Call):
    max_false_pairs: float = Field(default=DEFAULT_FALSE_PAIRS, gt=0, le=100_000)
    """How many pairs of different people the whole check may be expected to list. A larger
    budget finds more of the true duplicates."""


class Check(Job):
    check_id: str = Field(examples=[EXAMPLE_CHECK_ID])
    max_false_pairs: float = Field(examples=[DEFAULT_FALSE_PAIRS])
    people: int | None = Field(default=None, examples=[None])
    """How many people were compared. Null until the check is done."""
    findings: int | None = Field(default=None, examples=[None])
    """How many pairs and misfits it found, counting those that have since been dealt with."""


class PersonFace(Record):
    """A person, and the face of theirs that a finding rests on."""

    person: str = Field(examples=["Ada Lovelace"])
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    face_id: str = Field(examples=[EXAMPLE_FACE_ID])
    suspended: bool = Field(default=False, examples=[False])


class DuplicatePair(Record):
    first: PersonFace
    """The one who was enrolled earlier."""
    second: PersonFace
    score: float = Field(examples=[14.2])
    """Of those two faces, under the default measure."""
    false_pairs: float = Field(examples=[3.0e-5])
    """How many pairs of different people would look this alike in a gallery of this size."""


class DuplicateGroup(Record):
    """People who are likely one person. Each is in a pair with at least one of the others."""

    rank: int = Field(examples=[1])
    """1 for the surest group. A group that has been dealt with leaves a gap."""
    people: list[PersonFace]
    """Oldest first."""
    pairs: list[DuplicatePair]
    """Surest first."""


class Misfit(PersonFace):
    """A face that is clearly not that of the person whom their other faces show."""

    other_face_id: str = Field(examples=[EXAMPLE_FACE_ID])
    """One of those other faces. If the person has only these two, either may be the wrong one."""
    looks_like: PersonFace | None = Field(examples=[None])
    """Somebody else in the gallery whom the face matches."""
