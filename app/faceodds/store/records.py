"""What queries give. `id` is a row's own number, which never leaves the service.

`faceodds.records` has the forms that callers see.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from faceodds.records import Person


@dataclass(frozen=True)
class GalleryRecord:
    id: int
    name: str
    people: int
    faces: int
    max_false_match_rate: float | None
    keep_crops: bool
    audit_decisions: bool
    created_at: datetime
    sightings: int = 0
    sighting_days: float | None = None
    identify_keys_add_sightings: bool = False


@dataclass(frozen=True)
class PersonRecord:
    id: int
    uuid: str
    label: str
    metadata: dict[str, Any]
    suspended: bool
    faces: int
    first_face_id: str | None
    created_at: datetime

    def public(self) -> Person:
        return Person.model_validate(vars(self) | {"person": self.label, "person_id": self.uuid})
