"""What the fits of YuNet's hint heads and verifier share: their photos, labels and regression."""

import zlib
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from faceodds.faces.alignment import roll_of
from faceodds.faces.detectors.yunet.detector import YuNetDetector
from faceodds.faces.detectors.yunet.network import YuNet
from faceodds.faces.face import Detection
from faceodds.faces.images.photo import Photo
from faceodds.faces.runtime.linear_maps import Linear
from tools.fit_builtin.storage import as_stored

_ANIMALS_WITH_PEOPLE = ("n02087046", "n02097298", "n02111500", "n02113712")
# In a photo of people, what scores this much upright is a face.
_TEACHER_CONFIDENCE = 0.84
_REGULARISATION = 0.03


def lfw_photos(data: Path) -> list[Path]:
    """One each of the people who may be fitted on."""
    people = sorted((data / "lfw").iterdir())
    return [min(one.iterdir()) for one in people if zlib.crc32(one.name.encode()) % 2 == 0]


def fgnet_photos(data: Path) -> list[Path]:
    return [path for path in sorted(data.glob("fgnet/*/*")) if path.parent.name <= "045"]


def without_people(folder: Path) -> list[Path]:
    """Every other file. The rest are kept for the benchmark."""
    return [path for path in sorted(folder.iterdir())[::2] if path.stem not in _ANIMALS_WITH_PEOPLE]


def faces_in(yunet: YuNet, photo: Photo) -> list[Detection]:
    """Model-labelled, by YuNet's own score."""
    teacher = YuNetDetector(yunet, lambda seen: 100 * (seen.face.confidence - _TEACHER_CONFIDENCE))
    return [face for face in teacher.detect(photo, "all", 0) if is_upright(face)]


def is_upright(face: Detection) -> bool:
    return abs(roll_of(face.landmarks)) < 1


def logistic_map(evidence: np.ndarray, is_face: np.ndarray) -> Linear:
    scaler = StandardScaler().fit(evidence)
    regression = LogisticRegression(C=_REGULARISATION, max_iter=1000)
    regression.fit(scaler.transform(evidence), is_face)
    weights = as_stored((regression.coef_ / scaler.scale_).T)
    return Linear(weights, (regression.intercept_ - scaler.mean_ @ weights).astype(np.float32))
