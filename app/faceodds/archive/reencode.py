"""Move a store to another model. New embeddings are staged, and then all take over at once."""

from dataclasses import dataclass
from pathlib import Path

from faceodds.archive.crop_encoder import CropEncoder, Unmovable, UnmovableFacesError
from faceodds.engine.models import ModelSource, adopt_model
from faceodds.errors import ConflictError
from faceodds.process.progress import OnProgress, counting
from faceodds.store import staging
from faceodds.store.database import Database
from faceodds.store.faces import NewFace, delete_faces
from faceodds.store.state import ModelChoice
from faceodds.store.write import Write

# As much as an interruption can lose.
FACES_PER_STEP = 200


@dataclass(frozen=True)
class Reencoded:
    faces: int
    dropped: list[Unmovable]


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
        return Reencoded(0, [])
    while True:
        reasons = _stage_waiting_faces(database, crops, encoder, on_progress)
        on_progress("Switching over", 0, None)
        with database.write() as write:
            left = staging.waiting_faces(write.connection)
            if any(face.id not in reasons for face in left):
                _check_unattended(database, write)
                continue  # It was enrolled just now, by a service that has stopped since.
            dropped = [
                Unmovable(f.gallery, f.label, f.person_uuid, f.uuid, reasons[f.id]) for f in left
            ]
            if dropped and not drop_unmovable:
                raise UnmovableFacesError(dropped)
            _check_unattended(database, write)
            if unasked and write.state.model_choice != ModelChoice.AUTOMATIC:
                raise ConflictError("reencode_overtaken", "It was told to stay meanwhile.")
            write.state.model_choice = ModelChoice.CHOSEN
            for face in left:
                delete_faces(write, face.gallery_id, face.person_id, only=face.uuid)
                write.audit("delete_face", face.gallery, face.person_uuid, face.uuid)
            return Reencoded(staging.switch_over(write, source.reference, encoder), dropped)


def _stage_waiting_faces(
    database: Database, crops: CropEncoder, encoder: str, on_progress: OnProgress
) -> dict[int, str]:
    """Gives the reason for each face that could not be encoded."""
    with database.read() as connection:
        advance = counting(on_progress, "Encoding faces", staging.count_waiting(connection))
    reasons: dict[int, str] = {}
    after = 0
    while True:
        with database.read() as connection:
            stored = staging.waiting_crops(connection, after=after, limit=FACES_PER_STEP)
        if not stored:
            return reasons
        encoded: dict[int, NewFace] = {}
        for row_id, outcome in zip(stored, crops.encode([*stored.values()]), strict=True):
            if isinstance(outcome, NewFace):
                encoded[row_id] = outcome
            else:
                reasons[row_id] = outcome
        with database.write() as write:
            staging.stage(write, encoder, encoded)
        advance(len(stored))
        after = max(stored)


def _check_unattended(database: Database, write: Write) -> None:
    if database.is_attended(write.connection):
        raise ConflictError(
            "store_in_use",
            "The faces are encoded, but a service is running on the store. Stop it and run this "
            "command again: only the faces enrolled meanwhile are left to do.",
        )
