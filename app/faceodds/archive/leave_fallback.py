"""At each start, a store on the fallback asks for the weights again, and moves if that is safe."""

import logging
from contextlib import suppress
from pathlib import Path

from faceodds.archive.reencode import reencode
from faceodds.archive.unmovable import Unmovable, UnmovableError
from faceodds.engine.kept_weights import make_weights_folder, obtain_weights
from faceodds.engine.models import (
    DEFAULT_MODEL,
    FALLBACK_MODEL,
    ModelSource,
    model_in_use,
    read_model,
)
from faceodds.errors import FaceoddsError
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.state import ModelChoice, read_state

_FACES_NAMED = 20

logger = logging.getLogger(__name__)


def model_to_serve(settings: Settings, database: Database) -> ModelSource:
    with database.read() as connection:
        stored = read_state(connection)
    is_chosen = settings.model or stored.model_choice == ModelChoice.CHOSEN
    if stored.model == FALLBACK_MODEL and not is_chosen:
        try:
            _move_if_safe(database, obtain_weights(settings, DEFAULT_MODEL))
        except UnmovableError as error:
            _name(error.unmovable)
        except FaceoddsError as error:
            logger.warning("The store stays on %s. %s", FALLBACK_MODEL, error.detail)
    source = model_in_use(settings, database)
    if source.reference == FALLBACK_MODEL and not settings.model:
        with suppress(OSError):  # The notice tells its reader to save files there.
            make_weights_folder(settings)
    return source


def _move_if_safe(database: Database, weights_dir: Path | None) -> None:
    best = read_model(DEFAULT_MODEL)
    with database.read() as connection:
        stored, is_attended = read_state(connection), database.is_attended(connection)
    is_going_elsewhere = stored.next_encoder not in (None, best.model.encoder_fingerprint)
    if stored.model_choice != ModelChoice.AUTOMATIC or is_going_elsewhere:
        return
    if is_attended:
        logger.warning(
            "The store moves to %s at a start when no other replica runs.", DEFAULT_MODEL
        )
        return
    done = reencode(database, best, weights_dir, _log, drop_unmovable=False, unasked=True)
    logger.info(
        "The store has moved to %s, with its %d faces and %d sightings.",
        *(DEFAULT_MODEL, done.faces, done.sightings),
    )


def _log(step: str, done: int, total: int | None) -> None:
    logger.info("Moving to %s. %s", DEFAULT_MODEL, f"{step}: {done} of {total}" if total else step)


def _name(unmovable: Unmovable) -> None:
    """By id, since the log holds no labels or sources."""
    for face in unmovable.faces[:_FACES_NAMED]:
        logger.warning(
            "Cannot move the face %s of the person %s in %s: %s.",
            *(face.face_id, face.person_id, face.gallery, face.reason),
        )
    for seen in unmovable.first_sightings[:_FACES_NAMED]:
        logger.warning(
            "Cannot move the sighting %s in %s: %s.", seen.sighting_id, seen.gallery, seen.reason
        )
    logger.warning(
        "The store stays on %s, as %s cannot move. Delete them and start again, or run the "
        "reencode command below, which says whose they are and can drop them.",
        *(FALLBACK_MODEL, unmovable),
    )
