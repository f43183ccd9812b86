"""A model's folder: a JSON manifest and an archive of plain arrays. Nothing in it can run code.

The manifest mirrors the model's dataclasses, so renaming one of them or a field changes the
format: raise FORMAT_VERSION, and translate older manifests when a model is loaded.
"""

import hashlib
import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faceodds_model.calibration import Curve, DecisionRule, ImpostorPrior, ScoreCalibration
from faceodds_model.errors import ModelError
from faceodds_model.layout import Layout
from faceodds_model.measures.elementary import Extremes, Pool, Projections, Spaces
from faceodds_model.measures.geometric import Cosine, Euclidean, Liu, Quadratic
from faceodds_model.measures.optimal import Optimal
from faceodds_model.measures.tables import Tables
from faceodds_model.projector import Projector
from faceodds_model.traits import TraitDetectors, TraitTerms

FORMAT_VERSION = 2
MANIFEST = "model.json"
ARRAYS = "arrays.npz"
FINGERPRINT_LENGTH = 16

Arrays = dict[str, np.ndarray[Any, Any]]

_PARTS = (
    *(Layout, Projector, Cosine, Euclidean, Liu, Quadratic),
    *(Optimal, Pool, Projections, Spaces, Extremes, Tables),
    *(ScoreCalibration, DecisionRule, Curve, ImpostorPrior, TraitDetectors, TraitTerms),
)


def pack(part: object, arrays: Arrays) -> Any:
    """A part as JSON. Its arrays go into `arrays`, each named by the hash of its content."""
    if isinstance(part, np.ndarray):
        name = _array_name(part)
        arrays[name] = np.ascontiguousarray(part)
        return {"array": name}
    if is_dataclass(part):
        values = {field.name: pack(getattr(part, field.name), arrays) for field in fields(part)}
        return {"kind": type(part).__name__, **values}
    if isinstance(part, tuple):
        return [pack(item, arrays) for item in part]
    return part


def unpack(packed: Any, arrays: Arrays) -> Any:
    if isinstance(packed, list):
        return tuple(unpack(item, arrays) for item in packed)
    if not isinstance(packed, dict):
        return packed
    if "array" in packed:
        return arrays[packed["array"]]
    kind = {part.__name__: part for part in _PARTS}[packed["kind"]]
    return kind(**{key: unpack(value, arrays) for key, value in packed.items() if key != "kind"})


def checksum(content: dict[str, Any]) -> str:
    """Covers the arrays too, since the content names them by their hashes."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def write_folder(folder: Path, content: dict[str, Any], arrays: Arrays) -> None:
    manifest = {"format_version": FORMAT_VERSION, "checksum": checksum(content), "model": content}
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / ARRAYS, **arrays)  # type: ignore[arg-type]
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def read_folder(folder: Path) -> tuple[int, dict[str, Any], Arrays]:
    """The format's version, the content and its arrays."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, content = manifest["format_version"], manifest.get("model")
        if version > FORMAT_VERSION:
            raise ModelError(
                f"The model in {folder} has format {version}, but this release reads up to format "
                f"{FORMAT_VERSION}. Upgrade faceodds."
            )
        if checksum(content) != manifest["checksum"]:
            raise ModelError(f"The model in {folder} is damaged: {MANIFEST} fails its checksum.")
        with (folder / ARRAYS).open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"Cannot read a model from {folder}: {error}") from error
    except (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise ModelError(f"The model in {folder} is damaged: its files do not parse.") from error
    if any(name != _array_name(array) for name, array in arrays.items()):
        raise ModelError(f"The model in {folder} is damaged: {ARRAYS} fails its checksum.")
    return version, content, arrays


def stored_fingerprint(folder: Path) -> str:
    """Of the model as it was written. Opening one of an older format gives it another."""
    return checksum(read_folder(folder)[1])[:FINGERPRINT_LENGTH]


def _array_name(array: np.ndarray[Any, Any]) -> str:
    return hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()[:24]
