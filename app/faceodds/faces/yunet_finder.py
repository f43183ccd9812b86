"""Finding faces with YuNet: a scan proposes them, and an upright close-up confirms each."""

import cmath
import math
from collections.abc import Sequence

import cv2
import numpy as np

from faceodds.faces.alignment import roll_of, similarity, transform
from faceodds.faces.face import Choice, Detection, Points
from faceodds.faces.photo import Photo
from faceodds.faces.pipeline import rank
from faceodds.faces.weights import YUNET
from faceodds.faces.yunet import (
    CENTRE,
    CLOSE_UP_SIDE,
    EXTENT,
    GLANCE_SIDE,
    LANDMARKS,
    SCORE,
    TILE_SIDE,
    YuNet,
)

_PROPOSED = 0.5
_CONFIRMED = 0.75
_SURE = 0.88
_CLOSE_UP_FACE = 96
_MOST_LOOKS = 4
_SETTLED_ROLL = math.radians(10)


class YuNetFinder:
    def __init__(self, yunet: YuNet) -> None:
        self.fingerprint = f"{YUNET.sha256} close-up 1"
        self.licences = {"YuNet": "MIT"}
        self._yunet = yunet

    def detect(self, photo: Photo, choose: Choice, min_face_size: int) -> list[Detection]:
        return self._confirm(photo, self._propose(photo, 0), choose)

    def refine(self, photo: Photo, guess: Detection) -> Detection | None:
        return next(iter(self._look(photo, [guess])), None)

    def _propose(self, photo, quarter):
        side = max(photo.width, photo.height)
        step = (
            max(1, side / GLANCE_SIDE) if side <= 320 else max(side / 896, min(2, side / TILE_SIDE))
        )
        found = []
        while True:
            width, height = (max(1, round(n / step)) for n in (photo.width, photo.height))
            if quarter % 2:
                width, height = height, width
            turn = step * 1j**quarter
            to_photo = similarity(
                turn,
                complex(photo.width - 1, photo.height - 1) / 2
                - turn * complex(width - 1, height - 1) / 2,
            )
            rows = self._yunet.scan(photo.view(to_photo, width, height))
            boxes = np.hstack([rows[:, CENTRE] - rows[:, EXTENT] / 2, rows[:, EXTENT]])
            for n in cv2.dnn.NMSBoxes(boxes, rows[:, SCORE], _PROPOSED, 0.3):
                found.append(_detection(rows[n], to_photo))
            if max(width, height) <= TILE_SIDE:
                return _distinct(found)
            step = min(step * 3, side / GLANCE_SIDE)

    def _confirm(self, photo, guesses, choose):
        guesses = rank(guesses, photo, choose)
        if choose == "all":
            return _distinct(self._look(photo, guesses))
        for guess in guesses:
            if found := self._look(photo, [guess]):
                return found
        return []

    def _look(self, photo: Photo, guesses: Sequence[Detection]) -> list[Detection]:
        settled = []
        for looks_left in reversed(range(_MOST_LOOKS)):
            frames = [_frame(guess) for guess in guesses]
            views = (photo.view(frame, CLOSE_UP_SIDE, CLOSE_UP_SIDE) for frame in frames)
            again = []
            for frame, rows in zip(frames, self._yunet.inspect(views), strict=True):
                row = _consensus(rows)
                if row is not None:
                    tilted = abs(roll_of(row[LANDMARKS].reshape(5, 2))) > _SETTLED_ROLL
                    off = abs(math.log(row[EXTENT].max() / _CLOSE_UP_FACE)) > 0.2
                    (again if looks_left and (tilted or off) else settled).append(
                        _detection(row, frame)
                    )
            if not (guesses := again):
                break
        return [found for found in settled if found.confidence >= _CONFIRMED]


def _frame(guess: Detection) -> Points:
    turn = cmath.rect(guess.size / _CLOSE_UP_FACE, roll_of(guess.landmarks))
    return similarity(turn, complex(guess.x, guess.y) - turn * (CLOSE_UP_SIDE - 1) / 2 * (1 + 1j))


def _consensus(rows: Points) -> Points | None:
    rows = rows[np.abs(rows[:, CENTRE] - CLOSE_UP_SIDE / 2).max(axis=1) < 0.25 * _CLOSE_UP_FACE]
    if not len(rows):
        return None
    best = rows[:, SCORE].max()
    weights = np.maximum(rows[:, SCORE] - (best - 0.15), 0)
    row = weights @ rows / weights.sum()
    row[SCORE] = best
    return row


def _detection(row: Points, to_photo: Points) -> Detection:
    points = transform(to_photo, row[1:].reshape(7, 2))
    cos, sin = abs(to_photo[0, 0]), abs(to_photo[1, 0])
    width, height = (row[EXTENT] * math.hypot(cos, sin)).tolist()
    if sin > cos:
        width, height = height, width
    x, y = points[0].tolist()
    return Detection(x, y, width, height, float(row[SCORE]), points[2:])


def _distinct(detections: Sequence[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for one in sorted(detections, key=lambda d: -d.confidence):
        if all(math.hypot(one.x - k.x, one.y - k.y) > 0.35 * max(one.size, k.size) for k in kept):
            kept.append(one)
    return kept
