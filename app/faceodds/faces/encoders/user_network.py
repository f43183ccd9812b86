"""The `onnx` encoder: the user's own ArcFace-style network, on faces that YuNet finds."""

import hashlib
from collections.abc import Sequence

import numpy as np

from faceodds.errors import SetupError
from faceodds.faces.alignment import ALIGNED_SIDE
from faceodds.faces.detectors.yunet.detector import load_yunet
from faceodds.faces.encoders.registry import LoadOptions
from faceodds.faces.face import Face, Floats, Pixels
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.runtime.core import import_openvino
from faceodds.faces.runtime.network import Graph, Network, read_graph

_FACE_SHAPE = (3, ALIGNED_SIDE, ALIGNED_SIDE)
_SHORTEST, _LONGEST = 16, 4096


class UserNetworkEncoder:
    def __init__(self, onnx: bytes, threads: int) -> None:
        self.fingerprint = hashlib.sha256(onnx).hexdigest()
        self.licences = {"Your own network": "the licence under which you hold it"}
        graph = read_graph(onnx)
        self._batch = _batch_size(graph)
        try:
            graph.reshape([self._batch, *_FACE_SHAPE])
            # Nobody has measured what bf16 does to this network.
            self._network = Network(graph, threads, full_precision=True, heavy=True)
            trial = self._run(_trial_pictures())
        except (RuntimeError, ValueError) as error:
            raise _refusal("cannot run on 112 x 112 faces") from error
        self.dimension: int = trial.shape[1]
        self.spaces = {"onnx": slice(0, self.dimension)}
        _check_outputs(trial)

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        directions = [-1 if flip else 1 for flip in mirrored]
        outputs = self._run([face.aligned[:, ::way] for face in faces for way in directions])
        return outputs.reshape(len(faces), len(directions), -1)

    def _run(self, pictures: Sequence[Pixels]) -> Floats:
        starts = range(0, len(pictures), self._batch)
        outputs = self._network.run(self._input(pictures[n : n + self._batch]) for n in starts)
        rows = np.concatenate([output.reshape(self._batch, -1) for output in outputs])
        return rows[: len(pictures)].astype(np.float32)

    def _input(self, pictures: Sequence[Pixels]) -> Floats:
        batch = np.zeros((self._batch, *_FACE_SHAPE), np.float32)
        batch[: len(pictures)] = np.transpose(pictures, (0, 3, 1, 2))
        return batch / 127.5 - 1


def load(options: LoadOptions) -> Pipeline:
    network, threads = options.network, options.threads
    if network is None:
        raise SetupError("bad_network", "The onnx encoder needs the file of a network.")
    try:
        onnx = network.read_bytes()
    except OSError as error:
        raise SetupError("bad_network", f"Cannot read {network}: {error.strerror}.") from error
    encoder = UserNetworkEncoder(onnx, threads)
    return Pipeline("onnx", load_yunet(options.weights_dir, threads), encoder)


def _batch_size(graph: Graph) -> int:
    """One, unless the network was exported for another number of faces."""
    if len(graph.inputs) != 1 or len(graph.outputs) != 1:
        raise _refusal(f"has {len(graph.inputs)} inputs and {len(graph.outputs)} outputs")
    shape = graph.input(0).get_partial_shape()
    if not shape.compatible(import_openvino().PartialShape([-1, *_FACE_SHAPE])):
        raise _refusal(f"takes an input of shape {shape}")
    if not graph.input(0).get_element_type().is_real():
        raise _refusal("takes whole numbers")
    return int(shape[0].get_length()) if shape.rank.is_static and shape[0].is_static else 1


def _trial_pictures() -> list[Pixels]:
    random = np.random.default_rng(0)
    return [
        random.integers(0, level, (ALIGNED_SIDE, ALIGNED_SIDE, 3), np.uint8) for level in (128, 256)
    ]


def _check_outputs(trial: Floats) -> None:
    if not _SHORTEST <= trial.shape[1] <= _LONGEST:
        raise _refusal(f"gives {trial.shape[1]} numbers for a face")
    if not np.isfinite(trial).all():
        raise _refusal("gives numbers that are not finite")
    if np.array_equal(*trial):
        raise _refusal("gives the same numbers for different pictures")


def _refusal(fault: str) -> SetupError:
    return SetupError(
        "bad_network",
        f"The network {fault}. A face network takes one float input of shape (n, 3, 112, 112) "
        f"and gives one output of {_SHORTEST} to {_LONGEST} numbers a face, usually 512.",
    )
