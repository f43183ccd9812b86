"""Which model a data directory runs, and loading it with its encoder."""

import logging
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path

from faceodds.engine.kept_weights import is_handed_over, obtain_weights
from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS, load_pipeline
from faceodds.faces.pipeline import Pipeline
from faceodds.process.commands import python_command
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.faces import has_any_embedding
from faceodds.store.pgvector import codes
from faceodds.store.state import ModelChoice, State, read_state
from faceodds.store.write import Write
from faceodds_model.errors import ModelError
from faceodds_model.model import CARD_FILE, NETWORK_FILE, SHIPPED_MODELS, Model, shipped_folder

DEFAULT_MODEL, FALLBACK_MODEL = DEFAULT_ENCODER, "builtin"
BY_STRENGTH = [name for name in ENCODERS if name in SHIPPED_MODELS]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelSource:
    """`reference` is a shipped model's name or a folder's absolute path."""

    reference: str
    folder: Path
    model: Model

    @property
    def card(self) -> str | None:
        path = self.folder / CARD_FILE
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else None


def read_model(name_or_folder: str) -> ModelSource:
    if name_or_folder in SHIPPED_MODELS:
        reference, folder = name_or_folder, shipped_folder(name_or_folder)
    else:
        folder = Path(name_or_folder).expanduser().resolve()
        reference = str(folder)
        if not folder.is_dir():
            raise SetupError(
                "unknown_model",
                f"The model must be {', '.join(SHIPPED_MODELS)} or a folder that `faceodds train` "
                f"wrote; there is no folder {folder}.",
            )
    try:
        return ModelSource(reference, folder, Model.load(folder))
    except ModelError as error:
        raise SetupError("bad_model", str(error)) from error


def pipeline_for(
    source: ModelSource, weights_dir: Path | None, threads: int = 1, *, full_precision: bool = False
) -> Pipeline:
    model = source.model
    pipeline = load_pipeline(
        model.encoder,
        weights_dir=weights_dir,
        network=source.folder / NETWORK_FILE,
        threads=threads,
        full_precision=full_precision,
    )
    if pipeline.fingerprint != model.encoder_fingerprint:
        raise SetupError(
            "bad_model",
            f"The model {source.reference} was trained on the encoder {model.encoder_fingerprint}, "
            f"but the one at hand is {pipeline.fingerprint}. Train it again.",
        )
    return pipeline


def stronger_models(source: ModelSource) -> list[str]:
    """The shipped ones above the default and this one. A user's own model is their best choice."""
    if source.reference not in SHIPPED_MODELS:
        return []
    return list(takewhile(lambda name: name not in (source.reference, DEFAULT_MODEL), BY_STRENGTH))


def choose_model(settings: Settings, database: Database, wanted: str | None = None) -> ModelSource:
    """The model asked for, else the one that the store remembers, else the best to be had.

    Faces about to be added may come from `wanted`. If that is a shipped model, it is taken.
    """
    with database.read() as connection:
        remembered = read_state(connection).model
    shipped = wanted if wanted in SHIPPED_MODELS else None
    return read_model(settings.model or remembered or shipped or _best_available(settings))


def model_in_use(settings: Settings, database: Database, wanted: str | None = None) -> ModelSource:
    """As `choose_model`, but a running service's model counts even before the first face."""
    with database.read() as connection:
        running = read_state(connection).running_model
        if settings.model is None and running and database.is_attended(connection):
            return read_model(running)
    return choose_model(settings, database, wanted)


def adopt_model(database: Database, source: ModelSource) -> None:
    """Join the processes that run this model on the store. No others may be running."""
    database.before_commit = partial(codes.follow_write, source.model)
    with database.read() as connection:
        adopted = _is_adopted(read_state(connection), source)
    if adopted:
        database.attend()
        return
    with database.write(setup=True) as write:
        _check_may_run(database, write, source)
        codes.renew_outdated(write, source.model)
        state, model = write.state, source.model
        state.running_model, state.running_fingerprint = source.reference, model.fingerprint
        if state.model is not None:
            state.model, state.encoder = source.reference, model.encoder_fingerprint
        # Before the commit, or a third model could find the store unattended.
        database.attend()


def note_choice(
    database: Database, settings: Settings, otherwise: str = ModelChoice.AUTOMATIC
) -> None:
    """Record that a model was named. A store that is not yet bound to one gets `otherwise`."""
    with database.read() as connection:
        stored = read_state(connection)
    kept = stored.model_choice if stored.model else otherwise
    choice = ModelChoice.CHOSEN if settings.model else kept
    if choice != stored.model_choice:
        with database.write(setup=True) as write:
            # Another process may have bound the store meanwhile.
            if settings.model or write.state.model is None:
                write.state.model_choice = choice


def _is_adopted(stored: State, source: ModelSource) -> bool:
    running = stored.running_fingerprint == source.model.fingerprint
    return running and stored.model in (None, source.reference)


def _check_may_run(database: Database, write: Write, source: ModelSource) -> None:
    stored, model = write.state, source.model
    if has_any_embedding(write.connection) and stored.encoder != model.encoder_fingerprint:
        reencode = python_command("faceodds", "reencode", "--model", source.reference)
        raise SetupError(
            "wrong_encoder",
            f"The store's faces come from the encoder {stored.encoder} (model "
            f"{stored.model}), and {source.reference} uses {model.encoder_fingerprint}. To move "
            f"them, run this with the same --data-dir or --database-url: {reencode}",
        )
    running = stored.running_fingerprint
    if running != model.fingerprint and database.is_attended(write.connection):
        raise SetupError(
            "other_model_running",
            f"A service is running on this store with the model {stored.running_model} "
            f"({running}), not {source.reference} ({model.fingerprint}). Use the same model, or "
            "stop every replica first.",
        )


def _best_available(settings: Settings) -> str:
    best = next(name for name in BY_STRENGTH if is_handed_over(settings, name))
    try:
        obtain_weights(settings, best)
    except SetupError as error:
        # Whoever hands weights over would not want a slip to cost them their model's accuracy.
        if settings.weights_dir is not None or best != DEFAULT_MODEL:
            raise
        logger.warning("%s", error.detail)
        return FALLBACK_MODEL
    return best
