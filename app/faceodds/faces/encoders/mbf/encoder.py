"""OpenCV's YuNet finds faces, as for `sface`, and MobileFaceNet encodes them."""

from collections.abc import Sequence

import numpy as np

from faceodds.faces.alignment import ALIGNED_SIDE
from faceodds.faces.detectors.yunet.detector import load_yunet
from faceodds.faces.encoders.mbf.espdl import read_layers
from faceodds.faces.encoders.mbf.graph import build_graph
from faceodds.faces.encoders.registry import MBF, LoadOptions
from faceodds.faces.face import Cues, Face, Floats
from faceodds.faces.images.exposure import brighten
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.runtime.network import Network, encoder_arithmetic, take_pixels
from faceodds.faces.runtime.weights import read_weights


class MobileFaceNetEncoder:
    dimension = 512

    def __init__(self, espdl: bytes, threads: int, *, full_precision: bool) -> None:
        self.fingerprint = f"{MBF.sha256} brightened"
        self.licences = {"MobileFaceNet": "MIT"}
        self.spaces = {"mbf": slice(0, self.dimension)}
        self.arithmetic = encoder_arithmetic(full_precision=full_precision)
        graph = build_graph(read_layers(espdl), integers=self.arithmetic == "int8")
        graph = take_pixels(graph, (1, ALIGNED_SIDE, ALIGNED_SIDE))
        self._network = Network(graph, threads, full_precision=full_precision, heavy=True)

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        lit = (brighten(face.aligned, Cues(*face.cues).brightness) for face in faces)
        views = (np.fliplr(picture) if flip else picture for picture in lit for flip in mirrored)
        return np.reshape(self._network.run(views), (len(faces), -1, self.dimension))


def load(options: LoadOptions) -> Pipeline:
    folder, threads, exact = options.weights_dir, options.threads, options.full_precision
    encoder = MobileFaceNetEncoder(read_weights(MBF, folder), threads, full_precision=exact)
    return Pipeline(
        "mbf", load_yunet(folder, threads, full_precision=exact), encoder, encoder.arithmetic
    )
