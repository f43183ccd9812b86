"""The geometry of five landmarks: where a face stands, and which way it looks."""

import cmath
import math

import numpy as np

from faceodds.faces.face import Detection, Points, Pose

ALIGNED_SIDE = 112
# Where ArcFace-style networks, SFace among them, expect the landmarks.
TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
# The order of the landmarks in a mirrored face.
MIRRORED = (1, 0, 2, 4, 3)
# A detector's box around the template: centre x, centre y, width, height.
_TEMPLATE_BOX = (56.0, 65.0, 82.0, 108.0)
# The nose tip against the line from between the eyes to the mouth, in units of its length.
_NOSE_DEPTH = 0.3
_NOSE_DROP = 0.57
_EYE_GAP = 0.95


def similarity(turn: complex, shift: complex) -> Points:
    """The (2, 3) matrix of z -> turn * z + shift, for points written as x + iy."""
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def fit_similarity(source: Points, target: Points) -> Points:
    """The turn, scale and shift (2, 3) that best take `source` (n, 2) to `target` (n, 2)."""
    # Plain complex numbers: for five points NumPy's overhead is most of the cost.
    starts, ends = _complex(source), _complex(target)
    start, end = sum(starts) / len(starts), sum(ends) / len(ends)
    turn = sum((s - start).conjugate() * (e - end) for s, e in zip(starts, ends, strict=True))
    turn /= sum(abs(s - start) ** 2 for s in starts)
    return similarity(turn, end - turn * start)


def frame_of(landmarks: Points) -> Points:
    """From the aligned face's points to the photo's.

    The error is minimised in the aligned face. The other way round, a profile would be enlarged.
    """
    (a, _, x), (b, _, y) = fit_similarity(landmarks, np.array(TEMPLATE)).tolist()
    turn = 1 / complex(a, b)
    return similarity(turn, -turn * complex(x, y))


def transform(matrix: Points, points: Points) -> Points:
    return points @ matrix[:, :2].T + matrix[:, 2]


def scale_of(matrix: Points) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def template_at(to_photo: Points) -> Detection:
    """An average face, placed by a similarity: a guess for a detector to refine."""
    x, y = transform(to_photo, np.array(_TEMPLATE_BOX[:2])).tolist()
    width, height = (side * scale_of(to_photo) for side in _TEMPLATE_BOX[2:])
    return Detection(x, y, width, height, 0.0, transform(to_photo, np.array(TEMPLATE)))


def template_filling(width: int, height: int) -> Detection:
    """The guess that a photo is a crop of one face."""
    scale = (width + height) / 2 / ALIGNED_SIDE
    corner = (complex(width, height) - scale * ALIGNED_SIDE * (1 + 1j)) / 2
    return template_at(similarity(scale, corner))


def roll_of(landmarks: Points) -> float:
    """Radians, clockwise. The eyes alone would not do: in a profile they coincide."""
    left_eye, right_eye, _, left_lip, right_lip = _complex(landmarks)
    across = right_eye - left_eye + right_lip - left_lip
    down = left_lip + right_lip - left_eye - right_eye
    return cmath.phase(across - 1j * down)


def pose_of(landmarks: Points) -> Pose:
    """A rough pose, from where the nose tip stands against the eyes and the mouth."""
    left_eye, right_eye, nose, left_lip, right_lip = _complex(landmarks)
    eyes, mouth = (left_eye + right_eye) / 2, (left_lip + right_lip) / 2
    upright = 1j / (mouth - eyes)
    tip, eye_gap = (nose - eyes) * upright, abs((right_eye - left_eye) * upright)
    # Turning moves the nose by the sine of the yaw and narrows the eyes by its cosine.
    yaw = math.atan2(tip.real / _NOSE_DEPTH, eye_gap / _EYE_GAP)
    pitch = math.atan2(_NOSE_DROP - tip.imag, _NOSE_DEPTH)
    return Pose(math.degrees(yaw), math.degrees(pitch), math.degrees(roll_of(landmarks)))


def _complex(points: Points) -> list[complex]:
    return [complex(x, y) for x, y in points.tolist()]
