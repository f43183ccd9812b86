"""A self-hosted face-matching service, and its client: `from faceodds import Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from faceodds.errors import FaceoddsError

if TYPE_CHECKING:
    from faceodds.client.batches import Entry
    from faceodds.client.client import AsyncClient, Client
    from faceodds.client.photos import Embedding
    from faceodds.client.sightings import SourcedPhoto

__all__ = ["AsyncClient", "Client", "Embedding", "Entry", "FaceoddsError", "SourcedPhoto"]

# Loaded on first use, since every command imports this package and `--help` must be instant.
_MODULES = {
    "AsyncClient": "client",
    "Client": "client",
    "Embedding": "photos",
    "Entry": "batches",
    "SourcedPhoto": "sightings",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"faceodds.client.{_MODULES[name]}"), name)
