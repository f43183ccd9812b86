"""What backups and exports hold. Later releases must read every version of it.

It does not follow the store's tables, so that they can change. A change here needs a new
FORMAT_VERSION, and a translation from the older ones.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from faceodds.calls import Days, GalleryName, Label, Metadata, Rate
from faceodds.limits import MAX_FACES_PER_PERSON, MAX_SOURCE_LENGTH
from faceodds.records import Quality, Role
from faceodds.results import Box
from faceodds.sighting_calls import SOURCE_PATTERN
from faceodds.store.state import ModelChoice

FORMAT_VERSION = 2

Kind = Literal["backup", "export"]
RowId = Annotated[int, Field(gt=0, lt=2**62)]
Count = Annotated[int, Field(ge=0, lt=2**40)]
Uuid = Annotated[str, Field(pattern=r"^[0-9a-f-]{36}$")]
Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")]


class Part(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_enum_values=True)


class Header(Part):
    """The one part that is the same in every version."""

    faceodds: Kind
    format_version: int


class GalleryPart(Part):
    id: RowId
    name: GalleryName
    people: Count
    faces: Count
    max_false_match_rate: Rate | None
    keep_crops: bool
    audit_decisions: bool
    created_at: AwareDatetime
    pgvector: bool
    parts: Count
    sightings: Count = 0
    sighting_days: Days | None = None
    identify_keys_add_sightings: bool = False
    group_parts: Count = 0
    sighting_parts: Count = 0


class ExportManifest(Header):
    model: Name | None
    encoder: Name | None
    model_choice: ModelChoice = ModelChoice.UNRECORDED
    gallery: GalleryPart


class BackupManifest(Header):
    """`model_fingerprint` is given if the archive holds a model's folder."""

    model: Name | None
    encoder: Name | None
    model_choice: ModelChoice = ModelChoice.UNRECORDED
    model_fingerprint: Annotated[str, Field(pattern=r"^[0-9a-f]+$")] | None
    last_id: RowId
    galleries: list[GalleryPart]
    key_parts: Count
    audit_parts: Count


class FacePart(Part):
    """`sizes` are those of its embedding, cues and crop, which lie in that order in a .bin."""

    id: RowId
    uuid: Uuid
    quality: Quality | None
    photo_hash: Count | None
    created_at: AwareDatetime
    sizes: tuple[Count, Count, Count]


class PersonPart(Part):
    id: RowId
    uuid: Uuid
    label: Label
    metadata: Metadata
    suspended: bool
    created_at: AwareDatetime
    faces: list[FacePart] = Field(max_length=MAX_FACES_PER_PERSON)
    differs_from: Sequence[RowId] = ()  # newer people, whom a user has said are somebody else


class GroupPart(Part):
    id: RowId
    uuid: Uuid
    person: Uuid | None


class SeenFacePart(FacePart):
    photo_hash: Annotated[int, Field(ge=0, lt=2**63)]


class SightingPart(Part):
    """The face's id, uuid and date are the sighting's. A photo's sightings are in one part."""

    face: SeenFacePart
    source: str = Field(max_length=MAX_SOURCE_LENGTH, pattern=SOURCE_PATTERN)
    seen_at: AwareDatetime = Field(
        ge=datetime(1000, 1, 1, tzinfo=UTC), lt=datetime(3001, 1, 1, tzinfo=UTC)
    )
    box: Box | None
    photo_id: RowId  # Sightings that share it are different people.
    group: Uuid | None
    recognised: bool  # Identify put it in its group.
    enrolled_as: Uuid | None  # a face
    is_not: list[Uuid]  # groups and people, as a user said


class KeyPart(Part):
    id: RowId
    uuid: Uuid
    digest: Name
    name: Label
    role: Role
    gallery_ids: list[RowId] | None
    rate_limit: Count | None
    created_at: AwareDatetime
    revoked_at: AwareDatetime | None
    expires_at: AwareDatetime | None = None


class AuditPart(Part):
    id: RowId
    at: AwareDatetime
    key_id: str
    action: str
    gallery: str | None
    person_id: str | None
    face_id: str | None
    detail: str | None
    false_match_rate: float | None = None
    max_false_match_rate: float | None = None
