"""The report on faces and sightings that cannot move to another encoder."""

from dataclasses import dataclass, field

from faceodds.errors import ConflictError

# A gallery without crops may have a million sightings, and none of them can move.
SIGHTINGS_NAMED = 100


@dataclass(frozen=True)
class UnmovableFace:
    gallery: str
    person: str
    person_id: str
    face_id: str
    reason: str


@dataclass(frozen=True)
class UnmovableSighting:
    gallery: str
    source: str
    sighting_id: str
    reason: str


@dataclass
class Unmovable:
    faces: list[UnmovableFace] = field(default_factory=list)
    sightings: int = 0
    first_sightings: list[UnmovableSighting] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.faces or self.sightings)

    def __str__(self) -> str:
        counts = (len(self.faces), "faces"), (self.sightings, "sightings")
        return " and ".join(f"{count:,} of the {kind}" for count, kind in counts if count)

    def add_sighting(self, sighting: UnmovableSighting) -> None:
        self.sightings += 1
        if self.sightings <= SIGHTINGS_NAMED:
            self.first_sightings.append(sighting)


class UnmovableError(ConflictError):
    def __init__(self, unmovable: Unmovable) -> None:
        advice = "Enroll those people from photos, or add" if unmovable.faces else "Add"
        super().__init__(
            "unmovable_faces",
            f"{unmovable} cannot move to the other encoder, so none has moved. "
            f"{advice} --drop-unmovable to go on without them.",
        )
        self.unmovable = unmovable
