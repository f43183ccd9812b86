"""Compiled networks in files, which load in a third of the time that compiling takes.

OpenVINO's own cache has no checksum, so a damaged file would give wrong embeddings.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceodds.faces.runtime.core import import_openvino, shared_core
from faceodds.process.files import atomic_write

_DIGEST_BYTES = 32
_UNUSED_SECONDS = 30 * 24 * 3600
# The store needs the last of a disk more than a cache does.
_ROOM_LEFT_BYTES = 256 * 1024 * 1024


def trial_input(network: Any) -> NDArray[np.int64]:
    """The same noise each time, for a graph or a compiled one."""
    return np.random.default_rng(0).integers(256, size=tuple(network.input().shape))


class SavedNetworks:
    """A file is named for all that went into it. It starts with a seal over the rest, which is a
    digest of the network's answer to a trial input, and the network.
    """

    def __init__(self, graph: Any, device: str, folder: Path) -> None:
        core = shared_core()
        self._core, self._graph, self._device, self._folder = core, graph, device, folder
        builds = [one.build_number for one in core.get_versions(device).values()]
        kind = [core.get_property(device, "FULL_DEVICE_NAME")]
        kind += core.get_property(device, "OPTIMIZATION_CAPABILITIES")
        self._origin = f"{_digest_of(graph)} {device} {kind} {builds}"
        self._read: dict[Path, tuple[bytes, Any]] = {}  # Copies of a network share its weights.

    def compile(self, settings: Mapping[str, object]) -> Any:
        name = hashlib.sha256(f"{self._origin} {settings}".encode()).hexdigest()[:32]
        path = self._folder / name
        with suppress(OSError, RuntimeError, ValueError):
            return self._import(path, settings)
        self._read.pop(path, None)
        compiled = self._core.compile_model(self._graph, self._device, settings)
        with suppress(OSError, RuntimeError):  # a disk that is read-only, or a device that cannot
            self._save(path, compiled)
        return compiled

    def _import(self, path: Path, settings: Mapping[str, object]) -> Any:
        if path not in self._read:
            self._read[path] = _unsealed(path)
        answer, exported = self._read[path]
        compiled = self._core.import_model(exported, self._device, settings)
        # Two processors of one name may still differ in their instructions.
        if _answer_of(compiled) != answer:
            raise ValueError("another answer")
        with suppress(OSError):
            path.touch()
        return compiled

    def _save(self, path: Path, compiled: Any) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for other in self._folder.iterdir():
            if other.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                other.unlink()
        answer, exported = _answer_of(compiled), compiled.export_model().getbuffer()
        if shutil.disk_usage(self._folder).free - len(exported) > _ROOM_LEFT_BYTES:
            with atomic_write(path) as file:
                file.writelines([_seal(path, answer, exported), answer, exported])


def _unsealed(path: Path) -> tuple[bytes, Any]:
    """The answer's digest, and the network as a tensor, which OpenVINO uses without a copy."""
    openvino = import_openvino()
    with path.open("rb") as file:
        seal, answer = file.read(_DIGEST_BYTES), file.read(_DIGEST_BYTES)
        size = os.fstat(file.fileno()).st_size - file.tell()
        exported = openvino.Tensor(openvino.Type.u8, [size])
        file.readinto(exported.data)
    if seal != _seal(path, answer, exported.data.data):
        raise ValueError("damaged")
    return answer, exported


def _seal(path: Path, answer: bytes, exported: memoryview) -> bytes:
    digest = hashlib.sha256(path.name.encode() + answer)
    digest.update(exported)
    return digest.digest()


def _answer_of(compiled: Any) -> bytes:
    request = compiled.create_infer_request()
    request.get_input_tensor().data[...] = trial_input(compiled)
    request.infer()
    return hashlib.sha256(request.get_output_tensor(0).data.tobytes()).digest()


def _digest_of(graph: Any) -> str:
    """Of its operations, wiring and weights, and not of the names, which vary from run to run."""
    digest, nodes = hashlib.sha256(), graph.get_ordered_ops()
    places = {node.get_instance_id(): place for place, node in enumerate(nodes)}
    for node in nodes:
        sources = [
            (places[source.get_node().get_instance_id()], source.get_index())
            for source in node.input_values()
        ]
        if node.get_type_name() == "Constant":
            digest.update(np.ascontiguousarray(node.data).data)
            details = node.get_element_type(), node.get_output_shape(0)
        else:
            details = node.get_attributes()
        digest.update(f"{node.get_type_info()} {sources} {details}".encode())
    return digest.hexdigest()
