"""The peer: OpenCV's FaceDetectorYN and FaceRecognizerSF, used as its tutorial does."""

from pathlib import Path

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from faceodds.faces.encoders.registry import SFACE, YUNET
from faceodds.faces.runtime.weights import read_weights

# OpenCV's published cosine for "same person".
PUBLISHED_THRESHOLD = 0.363
# Lower than OpenCV's default of 0.9, which loses faces and would flatter us.
_DETECTION_THRESHOLD = 0.6


class OpenCVPeer:
    def __init__(self, weights_dir: Path | None) -> None:
        yunet, sface = (dequantised(read_weights(file, weights_dir)) for file in (YUNET, SFACE))
        no_config = np.empty(0, np.uint8)
        self._detector = cv2.FaceDetectorYN.create(
            "onnx", yunet, no_config, (320, 320), _DETECTION_THRESHOLD
        )
        self._recognizer = cv2.FaceRecognizerSF.create("onnx", sface, no_config)

    def detect(self, pixels: NDArray[np.uint8], side: int | None = None) -> NDArray[np.float32]:
        """A row for each face, in the photo's pixels. A photo is first shrunk to `side`."""
        scale = min(side / max(pixels.shape), 1) if side else 1
        shrunk = cv2.resize(pixels, None, fx=scale, fy=scale) if scale < 1 else pixels
        self._detector.setInputSize(shrunk.shape[1::-1])
        _, faces = self._detector.detect(shrunk)
        if faces is None:
            return np.empty((0, 15), np.float32)
        faces[:, :-1] /= scale
        return faces

    def embed(self, photo: bytes, side: int | None = None) -> NDArray[np.float32] | None:
        """The unit features of the face nearest the centre, if there is a face."""
        pixels = decoded(photo)
        size, faces = pixels.shape[1::-1], self.detect(pixels, side)
        if not len(faces):
            return None
        off_centre = faces[:, :2] + faces[:, 2:4] / 2 - np.divide(size, 2)
        face = faces[np.linalg.norm(off_centre, axis=1).argmin()]
        return self.encode(pixels, face)

    def encode(self, pixels: NDArray[np.uint8], face: NDArray[np.float32]) -> NDArray[np.float32]:
        features = self._recognizer.feature(self._recognizer.alignCrop(pixels, face))[0]
        return features / np.linalg.norm(features)


def decoded(photo: bytes) -> NDArray[np.uint8]:
    return cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)


def dequantised(network: bytes) -> NDArray[np.uint8]:
    """The same weights as plain floats: OpenCV 5 cannot run block-quantised ones."""
    model = onnx.load_from_string(network)
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.input and all(name in constants for name in node.input):
            inputs = {name: constants[name] for name in node.input}
            constants[node.output[0]] = ReferenceEvaluator(node).run(None, inputs)[0]
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    plain = onnx.helper.make_graph(
        nodes,
        graph.name,
        [value for value in graph.input if value.name in used - constants.keys()],
        graph.output,
        [
            numpy_helper.from_array(constants[name], name)
            for name in sorted(used & constants.keys())
        ],
    )
    rebuilt = onnx.helper.make_model(plain, opset_imports=model.opset_import)
    return np.frombuffer(rebuilt.SerializeToString(), np.uint8)
