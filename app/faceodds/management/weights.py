"""Handing weights to a service: those that it could not download, or those of a stronger model."""

from faceodds.engine.kept_weights import keep_weights
from faceodds.engine.models import stronger_models
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError, StorageFullError, os_errors_as
from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS, weights_of
from faceodds.faces.runtime.weights import Weights
from faceodds.process.commands import store_command
from faceodds.results import StrongerModel, WeightsFile, WeightsFiles

_KNOWN = list(dict.fromkeys(weights for name in ENCODERS for weights in weights_of(name)))


def list_weights(service: Service) -> WeightsFiles:
    settings = service.settings

    def describe(weights: Weights) -> WeightsFile:
        kept = weights.is_in(settings.kept_weights)
        return WeightsFile(
            filename=weights.filename, url=weights.url, sha256=weights.sha256, kept=kept
        )

    stronger = [
        StrongerModel(
            name=name,
            files=[describe(weights) for weights in weights_of(name) if not weights.is_on_hub],
            command=store_command(settings, "reencode", "--model", name),
        )
        for name in stronger_models(service.source)
    ]
    return WeightsFiles(files=list(map(describe, weights_of(DEFAULT_ENCODER))), stronger=stronger)


def add_weights(service: Service, content: bytes) -> WeightsFiles:
    weights = next((weights for weights in _KNOWN if weights.matches(content)), None)
    if weights is None:
        names = ", ".join(weights.filename for weights in _KNOWN)
        raise InvalidInputError("unknown_weights", f"By its SHA-256, this file is none of {names}.")
    with os_errors_as(StorageFullError, "storage_full", "Cannot write to the data directory"):
        keep_weights(service.settings, weights, content)
    return list_weights(service)
