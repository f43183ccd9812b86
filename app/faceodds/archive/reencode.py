"""Move a store to another model. New embeddings are staged, and then all take over at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from faceodds.archive.crop_encoder import CropEncoder
from faceodds.archive.unmovable import (
    SIGHTINGS_NAMED,
    Unmovable,
    UnmovableError,
    UnmovableFace,
    UnmovableSighting,
)
from faceodds.engine.models import ModelSource, adopt_model
from faceodds.errors import ConflictError
from faceodds.process.progress import OnProgress, counting
from faceodds.store import staging
from faceodds.store.database import Database, Reader
from faceodds.store.faces import NewFace, delete_faces
from faceodds.store.state import ModelChoice
from faceodds.store.write import Write

# As much as an interruption can lose.
FACES_PER_STEP = 200


@dataclass(frozen=True)
class Reencoded:
    faces: int
    sightings: int
    dropped: Unmovable


@dataclass(frozen=True)
class _Failures:
    """The reasons by row id: of every face, and of the first sightings."""

    faces: dict[int, str]
    sightings: dict[int, str]
    last_sighting: int


def reencode(
    database: Database,
    source: ModelSource,
    weights_dir: Path | None,
    on_progress: OnProgress,
    *,
    drop_unmovable: bool,
    unasked: bool = False,
) -> Reencoded:
    """A service may run during all but the last step.

    An `unasked` move is called off if the store's model is chosen or held meanwhile.
    """
    crops, encoder = CropEncoder(source, weights_dir), source.model.encoder_fingerprint
    with database.write() as write:
        same_encoder = write.state.encoder == encoder
        staging.begin_staging(write, None if same_encoder else encoder)
    if same_encoder:
        adopt_model(database, source)
        with database.write() as write:
            write.state.model_choice = ModelChoice.CHOSEN
        return Reencoded(0, 0, Unmovable())
    while True:
        failures = _stage_everything(database, crops, encoder, on_progress)
        on_progress("Switching over", 0, None)
        with database.write() as write:
            left = staging.waiting_faces(write.connection)
            if _has_untried(write.connection, left, failures):
                _check_unattended(database, write)
                continue  # It was added just now, by a service that has stopped since.
            dropped = _report(write.connection, left, failures)
            if dropped and not drop_unmovable:
                raise UnmovableError(dropped)
            _check_unattended(database, write)
            if unasked and write.state.model_choice != ModelChoice.AUTOMATIC:
                raise ConflictError("reencode_overtaken", "It was told to stay meanwhile.")
            write.state.model_choice = ModelChoice.CHOSEN
            for face in left:
                delete_faces(write, face.gallery_id, face.person_id, only=face.uuid)
                write.audit("delete_face", face.gallery, face.person_uuid, face.uuid)
            staging.erase_waiting_sightings(write)
            return Reencoded(*staging.switch_over(write, source.reference, encoder), dropped)


def _stage_everything(
    database: Database, crops: CropEncoder, encoder: str, on_progress: OnProgress
) -> _Failures:
    faces = dict(_stage_waiting("faces", database, crops, encoder, on_progress))
    sightings: dict[int, str] = {}
    last = 0
    for last, reason in _stage_waiting("sightings", database, crops, encoder, on_progress):
        if len(sightings) < SIGHTINGS_NAMED:
            sightings[last] = reason
    return _Failures(faces, sightings, last)


def _stage_waiting(
    kind: staging.Kind, database: Database, crops: CropEncoder, encoder: str, show: OnProgress
) -> Iterator[tuple[int, str]]:
    """Gives each row id that could not be encoded, in order, with the reason."""
    with database.read() as connection:
        waiting = staging.count_waiting(connection, kind)
    if not waiting:
        return
    advance, after = counting(show, f"Encoding {kind}", waiting), 0
    while True:
        with database.read() as connection:
            stored = staging.waiting_crops(connection, kind, after=after, limit=FACES_PER_STEP)
        if not stored:
            return
        encoded: dict[int, NewFace] = {}
        for row_id, outcome in zip(stored, crops.encode([*stored.values()]), strict=True):
            if isinstance(outcome, NewFace):
                encoded[row_id] = outcome
            else:
                yield row_id, outcome
        with database.write() as write:
            staging.stage(write, kind, encoder, encoded)
        advance(len(stored))
        after = max(stored)


def _has_untried(connection: Reader, left: list[staging.WaitingFace], failures: _Failures) -> bool:
    newer = staging.count_waiting(connection, "sightings", after=failures.last_sighting)
    return newer > 0 or any(face.id not in failures.faces for face in left)


def _report(connection: Reader, left: list[staging.WaitingFace], failures: _Failures) -> Unmovable:
    return Unmovable(
        faces=[
            UnmovableFace(f.gallery, f.label, f.person_uuid, f.uuid, failures.faces[f.id])
            for f in left
        ],
        sightings=staging.count_waiting(connection, "sightings"),
        first_sightings=[
            UnmovableSighting(s.gallery, s.source, s.uuid, failures.sightings[s.id])
            for s in staging.waiting_sightings(connection, failures.sightings)
        ],
    )


def _check_unattended(database: Database, write: Write) -> None:
    if database.is_attended(write.connection):
        raise ConflictError(
            "store_in_use",
            "The faces are encoded, but a service is running on the store. Stop it and run this "
            "command again: only the faces added meanwhile are left to do.",
        )
