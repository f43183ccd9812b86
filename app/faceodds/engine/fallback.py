"""A store that runs on `builtin` without having asked for it, and what its owner is told."""

from dataclasses import dataclass

from faceodds.defaults import FALLBACK_COST
from faceodds.engine.kept_weights import lacking_weights
from faceodds.engine.models import DEFAULT_MODEL, FALLBACK_MODEL, ModelSource
from faceodds.process.commands import store_command
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.state import ModelChoice, read_state

_WHY_IT_STAYS = {
    ModelChoice.EMBEDDING_GIVEN: "it has given out embeddings, which sface would refuse",
    ModelChoice.UNRECORDED: "an older release made it, and did not record why it is on builtin",
}


@dataclass(frozen=True)
class Fallback:
    _settings: Settings
    _database: Database

    def instructions(self) -> str:
        """They hold the server's paths, so they are for its log and its admins."""
        settings = self._settings
        if lacking := lacking_weights(settings):
            addresses = " and ".join(weights.url for weights in lacking)
            weights = (
                f"To upgrade, download {addresses} into `{settings.kept_weights}`, or drop what "
                "you downloaded on the console's Model page."
            )
        else:
            weights = "The weights of sface are ready."
        if reason := _WHY_IT_STAYS.get(_choice_of(self._database)):
            moving = f"This store does not move by itself, as {reason}. To move it,"
        else:
            moving = "With them, the store moves at its next start if all its faces can. Or"
        command = store_command(settings, "reencode", "--model", DEFAULT_MODEL)
        return f"{FALLBACK_COST} {weights} {moving} stop the service and run: `{command}`"


def fallback_of(settings: Settings, database: Database, source: ModelSource) -> Fallback | None:
    if source.reference != FALLBACK_MODEL or _choice_of(database) is ModelChoice.CHOSEN:
        return None
    return Fallback(settings, database)


def hold_for_embedding(database: Database, source: ModelSource) -> None:
    """Call before an embedding leaves. Its caller may keep it, and a move would void it.

    A store changes its model by itself if it is on the fallback, or has had no face yet.
    """
    with database.read() as connection:
        stored = read_state(connection)
    may_move = stored.model == FALLBACK_MODEL and stored.model_choice == ModelChoice.AUTOMATIC
    if stored.model is None or may_move:
        with database.write() as write:
            write.bind_encoder(source.reference, source.model.encoder_fingerprint)
            if write.state.model_choice == ModelChoice.AUTOMATIC:
                write.state.model_choice = ModelChoice.EMBEDDING_GIVEN


def _choice_of(database: Database) -> ModelChoice:
    with database.read() as connection:
        return ModelChoice(read_state(connection).model_choice)
