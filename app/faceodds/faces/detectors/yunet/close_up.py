"""The second pass: YuNet again on one hint, for which way is up and for exact landmarks."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from faceodds.faces.alignment import MIRRORED, roll_of, similarity
from faceodds.faces.detectors.yunet.network import YuNet
from faceodds.faces.detectors.yunet.rows import (
    CENTRE,
    EXTENT,
    LANDMARKS,
    LIKELY,
    SCORE,
    tilt_of,
    to_detection,
)
from faceodds.faces.face import Detection, Floats, Pixels, Points
from faceodds.faces.images.exposure import restore
from faceodds.faces.images.photo import Photo

# A guess's size may be out by this factor without another pass being needed.
SIZE_TOLERANCE = 1.25
_ROLL_TOLERANCE = math.radians(10)
_MOST_PASSES = 4
# A close-up is seen twice: its middle as it is, and the whole of it shrunk and mirrored. The
# two err differently, so their mean is as good as that of six views that differ less.
_SIDE, _FACE_SIZE = 166, 104
# Among the turns a face is smaller, and it may be off centre, so less is asked of its score.
_FACE_SIZE_IN_TURNS, _POSSIBLE = 44, 0.3
# Anchors whose score is within this of the best have a say.
_CONSENSUS_BAND = 0.15


class CloseUp(NamedTuple):
    """`features` are what YuNet's backbone made of the face."""

    face: Detection
    features: Floats


def refine(yunet: YuNet, photo: Photo, guess: Detection) -> CloseUp | None:
    """The guess made exact, if there is anything like a face at its place."""
    shape = yunet.close_up
    for _ in range(_MOST_PASSES):
        frame = _frame(guess, _SIDE, _FACE_SIZE, roll_of(guess.landmarks))
        close_up = _view(photo, frame, _SIDE, _FACE_SIZE)
        (output,) = shape.run([_both_views(close_up, shape.side)])
        rows = _from_both_views(shape.rows(output[0]), shape.rows(output[1]), shape.side)
        if (row := _consensus(_central(rows, _SIDE, _FACE_SIZE / 4))) is None:
            return None
        guess = to_detection(row, frame)
        if _is_well_framed(row):
            break
    return CloseUp(guess, shape.features(output))


def turn_upright(yunet: YuNet, photo: Photo, guess: Detection) -> Detection | None:
    """The guess at the best of eight turns, if any shows a face.

    YuNet puts upright landmarks on a large face at any turn, but sees a small one only upright.
    """
    shape, size = yunet.turns, _FACE_SIZE_IN_TURNS
    # One view of the photo is wide enough for every turn.
    wide = _view(
        photo, _frame(guess, shape.side * 3 // 2, size, 0), shape.side * 3 // 2, size, rough=True
    )
    rolls = np.arange(shape.views) * math.tau / shape.views
    views = [_turned(wide, roll, shape.side) for roll in rolls[:2]]
    while len(views) < shape.views:
        views.append(np.asarray(cv2.rotate(views[-2], cv2.ROTATE_90_COUNTERCLOCKWISE)))
    (output,) = shape.run([np.stack(views)])
    seen = [
        to_detection(rows[rows[:, SCORE].argmax()], _frame(guess, shape.side, size, rolls[turn]))
        for turn in (shape.scores(output).max(axis=1) >= _POSSIBLE).nonzero()[0]
        if len(rows := _central(shape.rows(output[turn]), shape.side, size / 2))
    ]
    best = max(seen, key=lambda turned: turned.confidence, default=None)
    return best if best and best.confidence >= _POSSIBLE else None


def _turned(view: Pixels, roll: float, side: int) -> Pixels:
    """The view's middle, turned so that a face with this roll stands upright."""
    turn = cmath.rect(1, roll)
    to_view = similarity(turn, (len(view) - 1 - turn * (side - 1)) / 2 * (1 + 1j))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(view, to_view, (side, side), flags=flags))


def _frame(guess: Detection, side: int, face_size: int, roll: float) -> Points:
    """From the points of a view with the guess in its middle to the photo's."""
    turn = cmath.rect(guess.size / face_size, roll)
    return similarity(turn, complex(guess.x, guess.y) - turn * (side - 1) / 2 * (1 + 1j))


def _view(photo: Photo, frame: Points, side: int, face_size: int, *, rough: bool = False) -> Pixels:
    inner_face = slice(side // 2 - face_size // 3, side // 2 + face_size // 3)
    return restore(photo.view(frame, side, side, rough=rough), inner_face)


def _both_views(close_up: Pixels, side: int) -> Pixels:
    margin = (_SIDE - side) // 2
    views = np.empty((2, side, side, 3), np.uint8)
    views[0] = close_up[margin:-margin, margin:-margin]
    cv2.flip(cv2.resize(close_up, (side, side)), 1, views[1])
    return views


def _from_both_views(middle: Points, mirrored: Points, side: int) -> Points:
    """The rows of the two views, in the close-up's pixels."""
    margin, shrink = (_SIDE - side) // 2, _SIDE / side
    mirrored[:, LANDMARKS] = mirrored[:, LANDMARKS].reshape(-1, 5, 2)[:, MIRRORED].reshape(-1, 10)
    mirrored *= (1, -shrink, shrink, shrink, shrink, *(-shrink, shrink) * 5)
    edge = (shrink - 1) / 2
    return np.vstack([_shifted(middle, margin, margin), _shifted(mirrored, _SIDE - 1 - edge, edge)])


def _shifted(rows: Points, x: float, y: float) -> Points:
    shift: Points = np.array([0, x, y, 0, 0, *(x, y) * 5])
    return rows + shift


def _central(rows: Points, side: int, radius: float) -> Points:
    """The rows that may be the guess's face, and not a neighbour's."""
    central: Points = rows[np.abs(rows[:, CENTRE] - (side - 1) / 2).max(axis=1) < radius]
    return central


def _consensus(rows: Points) -> Points | None:
    best = rows[:, SCORE].max(initial=0)
    if best < LIKELY:
        return None
    weights = np.maximum(rows[:, SCORE] - (best - _CONSENSUS_BAND), 0)
    row: Points = weights @ rows / weights.sum()
    row[SCORE] = best
    return row


def _is_well_framed(row: Points) -> bool:
    scale: float = max(row[EXTENT].tolist()) / _FACE_SIZE
    return abs(tilt_of(row)) <= _ROLL_TOLERANCE and 1 / SIZE_TOLERANCE <= scale <= SIZE_TOLERANCE
