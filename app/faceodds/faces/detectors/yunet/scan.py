"""The first pass: YuNet on shrunken copies of the photo, for hints of where faces may be.

A copy's `step` is the number of the photo's pixels to one of its own.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from faceodds.faces.alignment import similarity
from faceodds.faces.detectors.yunet.network import Shape, YuNet
from faceodds.faces.detectors.yunet.rows import (
    CENTRE,
    EXTENT,
    LIKELY,
    ODDS,
    SCORE,
    chance_of,
    to_detection,
)
from faceodds.faces.face import Detection, Pixels, Points
from faceodds.faces.images.exposure import brighten_scene
from faceodds.faces.images.photo import Photo

# In a copy's pixels. An upright face between these sizes nearly always leaves a hint.
LEAST_FACE, _LARGEST_FACE = 24, 300
_TILE_OVERLAP = 32
_SAME_HINT_OVERLAP = 0.3
# A faint hint with less than the first is dropped. One with the second is as good as likely.
_LEAST_CHANCE, _SURE_CHANCE = 0.01, 0.95


class Hint(NamedTuple):
    """`promise` is the chance of a face or, for a row whose score is likely, 1 plus that score."""

    row: Points
    to_photo: Points
    promise: float

    @property
    def is_likely(self) -> bool:
        return self.promise >= _SURE_CHANCE

    def guess(self) -> Detection:
        guess = to_detection(self.row, self.to_photo)
        return replace(guess, confidence=LIKELY) if self.is_likely else guess


class Scanner:
    """For faces that are upright, or turned clockwise by a number of right angles."""

    def __init__(self, yunet: YuNet, photo: Photo, quarters: int = 0) -> None:
        self._yunet, self._photo, self._turn = yunet, photo, 1j**quarters
        self._size = (photo.height, photo.width) if quarters % 2 else (photo.width, photo.height)

    def steps_down_to(self, step: float) -> list[float]:
        """Coarse to fine. A face that a tile's edge would cut is whole in an earlier copy."""
        finest = self._filling_tiles(step)
        glance, tile = (max(self._size) / s.side for s in (self._yunet.glance, self._yunet.tile))
        is_squarish = min(self._size) / tile > _LARGEST_FACE
        whole = (glance, tile) if is_squarish else (tile,)
        return [*(coarser for coarser in whole if coarser > finest), finest]

    def scan(self, step: float) -> list[Hint]:
        width, height = (max(1, round(length / step)) for length in self._size)
        middle = complex(self._photo.width - 1, self._photo.height - 1) / 2
        turn = self._turn * step
        origin = middle - turn * complex(width - 1, height - 1) / 2
        view = self._photo.view(similarity(turn, origin), width, height)
        picture = brighten_scene(view, LEAST_FACE)
        shape = self._shape_for(step)
        corners = [(x, y) for y in _starts(height, shape.side) for x in _starts(width, shape.side)]
        outputs = shape.run(_cut(picture, x, y, shape.side) for x, y in corners)
        return [
            hint
            for corner, (line,) in zip(corners, outputs, strict=True)
            for hint in _hints(shape.rows(line), similarity(turn, origin + turn * complex(*corner)))
        ]

    def _shape_for(self, step: float) -> Shape:
        fits = round(max(self._size) / step) <= self._yunet.glance.side
        return self._yunet.glance if fits else self._yunet.tile

    def _filling_tiles(self, step: float) -> float:
        """The finest step that needs no more tiles than this one, and enlarges no further."""
        side = self._shape_for(step).side

        def filling(length: int) -> float:
            tiles = len(_starts(round(length / step), side))
            return length / (tiles * (side - _TILE_OVERLAP) + _TILE_OVERLAP)

        return max(*map(filling, self._size), min(step, 1))


def _hints(rows: Points, to_photo: Points) -> list[Hint]:
    """The most promising of each cluster of rows: likely ones by score, faint ones by odds."""
    chance = chance_of(rows[:, ODDS])
    promise = np.where(rows[:, SCORE] >= LIKELY, 1 + rows[:, SCORE], chance)
    rows, promise = rows[promise > _LEAST_CHANCE], promise[promise > _LEAST_CHANCE]
    boxes = np.hstack([rows[:, CENTRE] - rows[:, EXTENT] / 2, rows[:, EXTENT]])
    best = cv2.dnn.NMSBoxes(boxes.tolist(), promise.tolist(), 0, _SAME_HINT_OVERLAP)
    return [Hint(rows[index], to_photo, promise[index]) for index in best]


def _starts(length: int, side: int) -> list[int]:
    """Where tiles begin: one in the middle, or as few as overlap enough, evenly spread."""
    if length <= side:
        return [(length - side) // 2]
    gaps = math.ceil((length - side) / (side - _TILE_OVERLAP))
    return [(length - side) * n // gaps for n in range(gaps + 1)]


def _cut(picture: Pixels, x: int, y: int, side: int) -> Pixels:
    part = picture[max(y, 0) : y + side, max(x, 0) : x + side]
    if part.shape[:2] == (side, side):
        return part
    tile = np.zeros((side, side, 3), np.uint8)
    top, left = max(-y, 0), max(-x, 0)
    tile[top : top + part.shape[0], left : left + part.shape[1]] = part
    return tile
