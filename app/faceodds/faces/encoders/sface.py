"""The `sface` encoder: OpenCV's YuNet finds faces and its SFace encodes them."""

from collections.abc import Sequence

import numpy as np

from faceodds.faces.alignment import ALIGNED_SIDE, frame_of, similarity
from faceodds.faces.detectors.yunet.detector import load_yunet
from faceodds.faces.encoders.registry import SFACE, LoadOptions
from faceodds.faces.face import Cues, Face, Floats, Pixels
from faceodds.faces.images.exposure import brighten
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.runtime.integer_layers import compress_last_layer, use_integers
from faceodds.faces.runtime.network import Network, encoder_arithmetic, read_graph, take_pixels
from faceodds.faces.runtime.weights import read_weights

# SFace errs less on a view a little wider and higher than the one that YuNet's landmarks give.
_WIDER, _PIVOT, _HIGHER = 1.05, 56 + 66j, -1j


class SFaceEncoder:
    dimension = 128

    def __init__(self, onnx: bytes, threads: int, *, full_precision: bool) -> None:
        self.fingerprint = f"{SFACE.sha256} brightened, wider"
        self.licences = {"SFace": "Apache-2.0"}
        self.spaces = {"sface": slice(0, self.dimension)}
        self.arithmetic = encoder_arithmetic(full_precision=full_precision)
        integers = self.arithmetic == "int8"
        graph = (use_integers if integers else compress_last_layer)(read_graph(onnx))
        graph = take_pixels(graph, (1, ALIGNED_SIDE, ALIGNED_SIDE))
        self._network = Network(graph, threads, full_precision=full_precision, heavy=True)

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        pictures = (_view(face, mirrored=flip) for face in faces for flip in mirrored)
        return np.reshape(self._network.run(pictures), (len(faces), -1, self.dimension))


def _view(face: Face, *, mirrored: bool) -> Pixels:
    brightness = Cues(*face.cues).brightness
    if mirrored:  # Framed differently, the two views' errors cancel better.
        return np.fliplr(brighten(face.aligned, brightness))
    widening = np.vstack([similarity(_WIDER, (1 - _WIDER) * _PIVOT + _HIGHER), (0, 0, 1)])
    wider = face.photo.view(frame_of(face.landmarks) @ widening, ALIGNED_SIDE, ALIGNED_SIDE)
    return brighten(wider, brightness)


def load(options: LoadOptions) -> Pipeline:
    folder, threads, exact = options.weights_dir, options.threads, options.full_precision
    encoder = SFaceEncoder(read_weights(SFACE, folder), threads, full_precision=exact)
    return Pipeline(
        "sface", load_yunet(folder, threads, full_precision=exact), encoder, encoder.arithmetic
    )
