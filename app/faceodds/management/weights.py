"""Handing the weights to a service that cannot download them."""

from faceodds.engine.kept_weights import keep_weights, lacking_weights
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError, StorageFullError, os_errors_as
from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS
from faceodds.results import WeightsFile, WeightsFiles

_FILES = ENCODERS[DEFAULT_ENCODER].weights


def list_weights(service: Service) -> WeightsFiles:
    lacking = lacking_weights(service.settings)
    return WeightsFiles(
        files=[
            WeightsFile(filename=f.filename, url=f.url, sha256=f.sha256, kept=f not in lacking)
            for f in _FILES
        ]
    )


def add_weights(service: Service, content: bytes) -> WeightsFiles:
    weights = next((weights for weights in _FILES if weights.matches(content)), None)
    if weights is None:
        names = " or ".join(weights.filename for weights in _FILES)
        raise InvalidInputError("unknown_weights", f"By its SHA-256, this file is not {names}.")
    with os_errors_as(StorageFullError, "storage_full", "Cannot write to the data directory"):
        keep_weights(service.settings, weights, content)
    return list_weights(service)
