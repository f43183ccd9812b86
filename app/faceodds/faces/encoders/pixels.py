"""The `pixels` encoder: the face itself, prepared as Mahamud and Hebert prepared theirs."""

from collections.abc import Sequence

import cv2
import numpy as np

from faceodds.faces.alignment import fit_similarity
from faceodds.faces.detectors.cascade.detector import load_cascade
from faceodds.faces.encoders.registry import LoadOptions
from faceodds.faces.face import Face, Floats, Pixels
from faceodds.faces.pipeline import Pipeline

WIDTH, HEIGHT = 150, 200
# The paper gives the size alone. These fill it with the face, from the forehead to the chin.
EYES = ((39.5, 75.0), (109.5, 75.0))


class PixelEncoder:
    """Rows of HEIGHT x WIDTH: zero outside an ellipse, mean 0 and deviation 1 within it."""

    dimension = WIDTH * HEIGHT

    def __init__(self) -> None:
        self.fingerprint = "pixels 1"
        self.licences: dict[str, str] = {}
        self.spaces = {"pixels": slice(0, self.dimension)}
        across, down = np.meshgrid(np.linspace(-1, 1, WIDTH), np.linspace(-1, 1, HEIGHT))
        self._mask = np.hypot(across, down) <= 1

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        pictures = np.zeros((len(faces), HEIGHT, WIDTH), np.float32)
        for picture, face in zip(pictures, faces, strict=True):
            picture[self._mask] = _standardise(_aligned_by_eyes(face)[self._mask])
        views = [pictures[:, :, ::-1] if flip else pictures for flip in mirrored]
        return np.stack(views, axis=1).reshape(len(faces), len(views), -1)


def load(_options: LoadOptions) -> Pipeline:
    return Pipeline("pixels", load_cascade(), PixelEncoder())


def _aligned_by_eyes(face: Face) -> Pixels:
    to_photo = fit_similarity(np.array(EYES), face.landmarks[:2])
    view = face.photo.view(to_photo, WIDTH, HEIGHT, extend=True)
    return np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.uint8)


def _standardise(levels: Pixels) -> Floats:
    equalised = cv2.equalizeHist(levels[np.newaxis]).ravel().astype(np.float32)
    centred: Floats = equalised - equalised.mean()
    return centred / max(float(centred.std()), 1.0)
