"""YuNet answers in rows, one for each anchor that sees a face, with the columns named here."""

import cmath
import math

import numpy as np

from faceodds.faces.alignment import roll_of
from faceodds.faces.face import Detection, Floats, Points

SCORE, CENTRE, EXTENT, LANDMARKS = 0, slice(1, 3), slice(3, 5), slice(5, 15)
GEOMETRY = slice(1, 15)
# In a scan only: the log odds that a faint anchor lies on a face, at any turn.
ODDS = 15
# A score that is worth a close-up.
LIKELY = 0.5

_FRONTAL_EYE_GAP = (0.55, 0.8)
_CLEAR_TILT = (math.radians(8), math.radians(16))
_MOST_TILT = math.radians(35)


def chance_of(log_odds: Floats | Points) -> Points:
    chances: Points = (1 + np.tanh(log_odds / 2)) / 2
    return chances


def to_detection(row: Points, to_photo: Points) -> Detection:
    """A row, given its true tilt and moved from its picture into the photo."""
    (cos, _, x), (sin, _, y) = to_photo.tolist()
    turn, shift = complex(cos, sin), complex(x, y)
    centre, extent, *points = row[GEOMETRY].copy().view(np.complex128).tolist()
    pivot = sum(points) / len(points)
    tilt = cmath.rect(1, tilt_of(row) - roll_of(row[LANDMARKS].reshape(5, 2)))
    landmarks = np.array([((point - pivot) * tilt + pivot) * turn + shift for point in points])
    centre = centre * turn + shift
    width, height = extent.real * abs(turn), extent.imag * abs(turn)
    if abs(sin) > abs(cos):
        width, height = height, width
    return Detection(
        centre.real,
        centre.imag,
        width,
        height,
        float(row[SCORE]),
        landmarks.view(float).reshape(5, 2),
    )


def tilt_of(row: Points) -> float:
    """The head's roll in radians, clockwise, of which YuNet's landmarks show only a quarter.

    The weights come from turning photos by known angles. The estimate is noisy, so it is
    trusted only for a clear tilt, and not in a profile.
    """
    left_eye, right_eye, _, left_lip, right_lip = row[LANDMARKS].copy().view(np.complex128).tolist()
    eyes, lips = right_eye - left_eye, right_lip - left_lip
    down = (left_lip + right_lip - left_eye - right_eye) / 2
    length = abs(down) + 1e-6
    estimate = (3.5 * eyes.imag + lips.imag - 0.6 * down.real) / length
    shown = roll_of(row[LANDMARKS].reshape(5, 2))
    trust = _ramp(eyes.real / length, *_FRONTAL_EYE_GAP) * _ramp(abs(estimate), *_CLEAR_TILT)
    return float(shown + trust * (min(max(estimate, -_MOST_TILT), _MOST_TILT) - shown))


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)
