"""The second pass: YuNet again, on an upright close-up, for landmarks worth aligning by."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from faceodds.faces.alignment import roll_of, similarity, transform
from faceodds.faces.detectors.yunet.network import (
    CENTRE,
    CLOSE_UP_SIDE,
    EXTENT,
    SCORE,
    YuNet,
    tilt_of,
    to_detection,
)
from faceodds.faces.face import Detection, Points
from faceodds.faces.images.photo import Photo

# A guess's size may be out by this factor without another pass being needed.
SIZE_TOLERANCE = 1.25
_ROLL_TOLERANCE = math.radians(10)
_MOST_PASSES = 4
_WORTH_DECODING = 0.7
_FACE_SIZE = 104
_MIDDLE = (CLOSE_UP_SIDE - 1) / 2
# Anchors whose score is within this of the best have a say.
_CONSENSUS_BAND = 0.15
# YuNet puts upright landmarks on a tilted or upside-down face, and scores it up to 0.905. That
# is nearly always less, by this margin, than the same face scores when it really is upright.
_SURELY_UPRIGHT = 0.91
_UPRIGHT_MARGIN = 0.025


def refine(
    yunet: YuNet, photo: Photo, guesses: Sequence[Detection], passes: int = _MOST_PASSES
) -> list[Detection]:
    """Each guess made exact, in order. Where there is no face, the guess with no confidence."""
    faces = list(guesses)
    # The smallest needs the finest decoding, which then serves the rest.
    unsettled = sorted(range(len(faces)), key=lambda index: faces[index].size)
    for _ in range(passes):
        if not unsettled:
            break
        frames = {index: _frame(faces[index]) for index in unsettled}
        rough = {index for index in unsettled if _is_long_shot(photo, faces[index])}
        close_ups = (
            photo.view(frame, CLOSE_UP_SIDE, CLOSE_UP_SIDE, rough=index in rough)
            for index, frame in frames.items()
        )
        unsettled = []
        for (index, frame), rows in zip(frames.items(), yunet.inspect(close_ups), strict=True):
            if (row := _consensus(rows)) is None:
                faces[index] = replace(faces[index], confidence=0.0)
                continue
            faces[index] = to_detection(row, frame)
            if not _is_well_framed(row) or (index in rough and row[SCORE] >= _WORTH_DECODING):
                unsettled.append(index)
    return faces


def straighten(yunet: YuNet, photo: Photo, face: Detection, degrees: Sequence[int]) -> Detection:
    """The face itself, unless it is clearly seen better when turned by one of these angles."""
    if face.confidence >= _SURELY_UPRIGHT or not degrees:
        return face
    centre = complex(face.x, face.y)
    turns = (cmath.rect(1, math.radians(angle)) for angle in degrees)
    guesses = [
        replace(face, landmarks=transform(similarity(turn, centre - turn * centre), face.landmarks))
        for turn in turns
    ]
    best = max(refine(yunet, photo, guesses, 1), key=lambda turned: turned.confidence)
    if best.confidence > face.confidence:
        (best,) = refine(yunet, photo, [best])
    return best if best.confidence > face.confidence + _UPRIGHT_MARGIN else face


def _is_long_shot(photo: Photo, guess: Detection) -> bool:
    """Too doubtful to decode a large photo again for."""
    return guess.confidence < _WORTH_DECODING and photo.is_rough_at(guess.size / _FACE_SIZE)


def _frame(guess: Detection) -> Points:
    """From a close-up's points to the photo's."""
    turn = cmath.rect(guess.size / _FACE_SIZE, roll_of(guess.landmarks))
    return similarity(turn, complex(guess.x, guess.y) - turn * _MIDDLE * (1 + 1j))


def _consensus(rows: Points) -> Points | None:
    """One row for the face in the middle of a close-up."""
    rows = rows[np.abs(rows[:, CENTRE] - _MIDDLE).max(axis=1) < _FACE_SIZE / 4]
    if not len(rows):
        return None
    best = rows[:, SCORE].max()
    weights = np.maximum(rows[:, SCORE] - (best - _CONSENSUS_BAND), 0)
    row: Points = weights @ rows / weights.sum()
    row[SCORE] = best
    return row


def _is_well_framed(row: Points) -> bool:
    scale: float = max(row[EXTENT].tolist()) / _FACE_SIZE
    return abs(tilt_of(row)) <= _ROLL_TOLERANCE and 1 / SIZE_TOLERANCE <= scale <= SIZE_TOLERANCE
