"""Each call's optional fields, for type checkers. Their rules and defaults are the service's."""

from datetime import datetime
from typing import Any, TypedDict

from faceodds.defaults import NamedFace, OneFace, SomeFaces

Eyes = tuple[tuple[float, float], tuple[float, float]]


class Locating(TypedDict, total=False):
    eyes: Eyes | None
    is_crop: bool


class Scoring(TypedDict, total=False):
    measure: str
    max_false_match_rate: float | None


class Finding(TypedDict, total=False):
    face: SomeFaces
    min_face_size: int


class DetectOptions(Finding, Locating, total=False):
    pass


class PreviewOptions(DetectOptions, total=False):
    preview: int


class IdentifyOptions(DetectOptions, Scoring, total=False):
    limit: int


class PoolingOptions(Scoring, total=False):
    face: NamedFace
    is_crop: bool
    rate_share: float


class TrackOptions(PoolingOptions, total=False):
    limit: int


class TrackSightingOptions(PoolingOptions, total=False):
    seen_at: datetime | None


class EnrollOptions(Locating, total=False):
    face: OneFace
    check_quality: bool
    force: bool
    unique_face: bool
    metadata: dict[str, Any] | None


class VerifyOptions(Locating, Scoring, total=False):
    face: OneFace


class CompareOptions(VerifyOptions, total=False):
    other_eyes: Eyes | None
    other_is_crop: bool
    explain: bool


class SightingOptions(DetectOptions, total=False):
    seen_at: datetime | None


class SoughtFaceOptions(Locating, total=False):
    face: OneFace
    max_false_match_rate: float | None


class SightingFilters(TypedDict, total=False):
    person_id: str
    group_id: str
    source: str
    since: datetime
    until: datetime
    unknown: bool
    grouped: bool
    ids: list[str]


class GalleryOptions(TypedDict, total=False):
    max_false_match_rate: float | None
    keep_crops: bool
    audit_decisions: bool
    sighting_days: float | None
    identify_keys_add_sightings: bool


class GalleryChanges(GalleryOptions, total=False):
    name: str


class PersonChanges(TypedDict, total=False):
    person: str
    metadata: dict[str, Any]
    suspended: bool


class KeyOptions(TypedDict, total=False):
    role: str
    galleries: list[str] | None
    rate_limit: int | None
    expires_at: datetime | None
    key: str | None


class RotationOptions(TypedDict, total=False):
    grace_seconds: int
    expires_at: datetime | None
