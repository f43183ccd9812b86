"""The fields of each use case, with their rules and defaults."""

import base64
import binascii
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from faceodds.defaults import (
    DEFAULT_CANDIDATES,
    DEFAULT_GALLERY,
    DEFAULT_MEASURE,
    NamedFace,
    OneFace,
    SomeFaces,
)
from faceodds.errors import FAULTS_NAMED, InvalidInputError, invalid_fields
from faceodds.labels import GALLERY_NAME_PATTERN, ID_PATTERN, checked_metadata, clean_label
from faceodds.limits import MAX_CANDIDATES, MAX_PREVIEW_SIDE, MAX_TRACK_FRAMES
from faceodds.records import Role


def from_base64(text: str) -> bytes:
    """Takes a `data:` prefix, line breaks, the URL-safe alphabet and missing padding too."""
    if text.lstrip().startswith("data:"):
        text = text.partition(",")[2]
    try:
        digits = text.encode("ascii").translate(None, b" \t\r\n")
        return base64.b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True)
    except (binascii.Error, UnicodeEncodeError):
        raise InvalidInputError(
            "bad_base64",
            "The image is text but not base64. Upload the file itself (with curl: "
            "-F image=@photo.jpg); the server never reads a path or a URL.",
        ) from None


ImageBytes = Annotated[
    bytes,
    BeforeValidator(lambda value: from_base64(value) if isinstance(value, str) else value),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
Label = Annotated[str, AfterValidator(clean_label), Field(examples=["Ada Lovelace"])]
Metadata = Annotated[dict[str, Any], AfterValidator(checked_metadata)]
Id = Annotated[str, Field(pattern=ID_PATTERN)]
Days = Annotated[float, Field(gt=0, le=36_500)]
GalleryName = Annotated[str, Field(pattern=GALLERY_NAME_PATTERN)]
Rate = Annotated[float, Field(gt=0, lt=1)]
Point = tuple[FiniteFloat, FiniteFloat]
Embedding = Annotated[list[float], Field(fail_fast=True)]


class Call(BaseModel):
    # A misspelt field must not quietly leave a default in force.
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _with_few_unknown_fields(cls, fields: Any) -> Any:
        """An error is built for each, and a few make the point."""
        known = cls.model_fields
        if not isinstance(fields, dict) or len(fields) <= len(known):
            return fields
        unknown = islice((name for name in fields if name not in known), FAULTS_NAMED)
        return {name: fields[name] for name in (*known, *unknown) if name in fields}

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise invalid_fields(error.errors(include_input=False), cls.model_fields) from None


class PhotoCall(Call):
    image: ImageBytes | None = Field(default=None, repr=False)
    """The photo: a file in multipart, base64 in JSON."""
    eyes: tuple[Point, Point] | None = None
    """Where the eyes are, as `[[x, y], [x, y]]`, in place of detection."""
    is_crop: bool = False
    """The image is already a crop of one face."""


class FaceCall(PhotoCall):
    embedding: Embedding | None = Field(default=None, repr=False)
    """In place of `image`: an embedding from `/v1/embed`."""
    encoder: str | None = None
    """The fingerprint that `/v1/embed` gave with the embedding."""


class Scoring(Call):
    measure: str = DEFAULT_MEASURE
    """One of those that `/v1/model` lists."""
    max_false_match_rate: Rate | None = None
    """The most risk of naming a stranger that you accept. By default the gallery's own, else
    0.0001 for each person compared and 0.001 at most."""


class InGallery(Call):
    gallery: GalleryName = DEFAULT_GALLERY


class Finding(Call):
    face: SomeFaces = "all"
    """Which faces of the photo to use."""
    min_face_size: int = Field(default=0, ge=0, le=100_000)
    """Pass over faces smaller than this many pixels."""


class DetectCall(Finding, PhotoCall):
    pass


class PreviewCall(DetectCall):
    preview: int = Field(default=0, ge=0, le=MAX_PREVIEW_SIDE)
    """Also give the photo back as a JPEG whose longer side has at most this many pixels."""


class IdentifyCall(Scoring, Finding, InGallery, FaceCall):
    limit: int = Field(default=DEFAULT_CANDIDATES, ge=1, le=MAX_CANDIDATES)
    """How many candidates to give for each face."""


class Track(Scoring):
    images: list[ImageBytes] = Field(
        min_length=2, max_length=MAX_TRACK_FRAMES, fail_fast=True, repr=False
    )
    """Photos or crops of one person: in multipart a file for each, in JSON a list of base64."""
    face: NamedFace = "central"
    """Which face to take from an image that shows several."""
    is_crop: bool = False
    """Each image is already a crop of one face."""
    rate_share: float = Field(default=1, gt=0, le=1)
    """The share of `max_false_match_rate` that this call may spend. If you ask about one visit
    several times, give shares that add up to 1 at most, and the rate holds for the whole visit."""


class TrackCall(Track, InGallery):
    limit: int = Field(default=DEFAULT_CANDIDATES, ge=1, le=MAX_CANDIDATES)
    """How many candidates to give."""


class NewFaceCall(FaceCall):
    face: OneFace = "only"
    """Which face to take. `only` refuses a photo of several."""
    check_quality: bool = True
    """Refuse a face so poor that it would attract strangers."""
    force: bool = False
    """Enroll the face even if it is clearly not this person's."""
    unique_face: bool = False
    """Refuse a face that matches somebody else in the gallery, as for memberships."""
    metadata: Metadata | None = None
    """A JSON object that replaces the person's metadata."""


class EnrollCall(InGallery, NewFaceCall):
    person: Label
    """Your own unique label for the person. A new label makes a new person."""


class VerifyCall(Scoring, InGallery, FaceCall):
    person: Label
    """The label of the person whom the photo should show."""
    face: OneFace = "largest"
    """Which face to take. `only` refuses a photo of several."""


class CompareCall(Scoring, FaceCall):
    other: ImageBytes | None = Field(default=None, repr=False)
    """The second photo."""
    other_embedding: Embedding | None = Field(default=None, repr=False)
    """In place of `other`."""
    other_eyes: tuple[Point, Point] | None = None
    """As `eyes`, for `other`."""
    other_is_crop: bool = False
    """As `is_crop`, for `other`."""
    face: OneFace = "largest"
    """Which face to take from each photo. `only` refuses a photo of several."""
    explain: bool = False
    """Add what each elementary distance did to the score. For the `optimal` measures."""

    @model_validator(mode="after")
    def _has_other(self) -> Self:
        if self.other is None and self.other_embedding is None:
            raise InvalidInputError("missing_image", "Send the second photo as `other`.")
        return self

    @property
    def second(self) -> FaceCall:
        return FaceCall(
            image=self.other,
            embedding=self.other_embedding,
            encoder=self.encoder,
            eyes=self.other_eyes,
            is_crop=self.other_is_crop,
        )


class NewGallery(Call):
    name: GalleryName = Field(examples=["staff"])
    """Letters, digits, `_`, `.` and `-`, since it goes in URLs."""
    max_false_match_rate: Rate | None = Field(default=None, examples=[None])
    keep_crops: bool = True
    audit_decisions: bool = False
    sighting_days: Days | None = Field(default=None, examples=[None])
    identify_keys_add_sightings: bool = False


class GalleryChanges(Call):
    """What is left out stays as it is."""

    name: GalleryName | None = Field(default=None, examples=[None])
    max_false_match_rate: Rate | None = Field(default=None, examples=[0.0001])
    """Null goes back to the default."""
    keep_crops: bool | None = None
    """False also deletes the crops that the gallery has."""
    audit_decisions: bool | None = None
    sighting_days: Days | None = Field(default=None, examples=[None])
    """Sightings that were added longer ago are erased at once. Null keeps them for good."""
    identify_keys_add_sightings: bool | None = None


class PersonChanges(Call):
    """What is left out stays as it is."""

    person: Label | None = None
    """A new label."""
    metadata: Metadata | None = Field(default=None, examples=[{"desk": 12}])
    """Replaces the person's metadata."""
    suspended: bool | None = Field(default=None, examples=[False])
    """A suspended person keeps their faces but never matches."""


def _checked_expiry(time: datetime) -> datetime:
    if not datetime.now(UTC) < time < datetime(9000, 1, 1, tzinfo=UTC):
        raise ValueError("it must lie between now and the year 9000")
    return time


Expiry = Annotated[AwareDatetime, AfterValidator(_checked_expiry)]


class KeyRotation(Call):
    grace_seconds: int = Field(default=0, ge=0, le=366 * 24 * 3600, examples=[3600])
    """How long the old secret still works, so that its users can change over."""
    expires_at: Expiry | None = Field(default=None, examples=[None])
    """Of the new key. By default it lasts as long as the old one was given."""


class KeyCall(Call):
    name: Label = Field(examples=["front door"])
    """A reminder of whose key it is."""
    role: Role = Role.IDENTIFY
    galleries: list[GalleryName] | None = Field(
        default=None, min_length=1, max_length=1000, examples=[[DEFAULT_GALLERY]]
    )
    """The only galleries that it may use. Leave it out for all."""
    rate_limit: int | None = Field(default=None, ge=1, le=100_000_000, examples=[600])
    """Requests a minute, in each worker process."""
    expires_at: Expiry | None = Field(default=None, examples=[None])
    """When it stops working, with a time zone. Leave it out for never."""
    key: str | None = Field(default=None, pattern=r"^[!-~]{32,128}$", repr=False, examples=[None])
    """A random secret of your own, such as a CompreFace key. Leave it out to have one made."""
