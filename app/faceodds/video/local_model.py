"""The networks that run beside the camera. They follow faces, and name nobody."""

from collections.abc import Callable

from faceodds.engine.kept_weights import is_handed_over, weights_folder
from faceodds.engine.models import DEFAULT_MODEL, FALLBACK_MODEL, pipeline_for, read_model
from faceodds.errors import SetupError
from faceodds.faces.pipeline import Pipeline
from faceodds.settings import Settings
from faceodds_model.model import SHIPPED_MODELS, Model


def load_local_model(
    settings: Settings, service_encoder: str, say: Callable[[str], None]
) -> tuple[Model, Pipeline]:
    """The shipped model of the service's encoder, whose weights are likeliest to be at hand."""
    encoder = service_encoder.rpartition("-")[0]
    can_be_had = encoder in SHIPPED_MODELS and is_handed_over(settings, encoder)
    try:
        return _load(settings, encoder if can_be_had else DEFAULT_MODEL)
    except SetupError as error:
        if settings.weights_dir is not None:
            raise
        say(f"{error.detail} Until then, {FALLBACK_MODEL} follows faces, and loses more of them.")
        return _load(settings, FALLBACK_MODEL)


def _load(settings: Settings, name: str) -> tuple[Model, Pipeline]:
    source = read_model(name)
    return source.model, pipeline_for(source, weights_folder(settings, source.model.encoder))
