"""A face as thousands of numbers in three spaces, before they are projected."""

import math
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from faceodds.faces.alignment import MIRRORED, TEMPLATE, fit_similarity, pose_of
from faceodds.faces.detectors.cascade.landmarks import transform_back
from faceodds.faces.face import Floats, Points
from faceodds.faces.images import histograms
from faceodds.faces.images.histograms import root_shares, smooth
from faceodds.faces.images.photo import Photo

# The described window, in the aligned face's pixels.
_WIDTH, _HEIGHT, _TOP = 96, 112, 8
_HALF = 48
_MARGIN = 12
_LANDMARK_REACH = 22
# Rows and columns of 8-pixel cells in the left half: the hair line, an eye, the lips; a cheek.
_TINTED = (np.s_[0:2, 1:6], np.s_[4:6, 3:5], np.s_[10:11, 4:6])
_CHEEK = np.s_[7:9, 2:5]
TINTS = 2 * len(_TINTED)


def describe(photo: Photo, landmarks: Points) -> dict[str, Floats]:
    """The face's halves are pooled, so its mirror image has the same description."""
    colour = _straighten(photo, landmarks)
    grey = np.asarray(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), np.float32)
    halves = [_count_half(grey), _count_half(grey[:, ::-1])]
    # A face turned to the right shows more of the half on the left.
    left = (1 + math.tanh(pose_of(landmarks).yaw / 45)) / 2
    described = {
        space: _join(
            root_shares(left * one + (1 - left) * other)
            for one, other in zip(halves[0][space], halves[1][space], strict=True)
        )
        for space in halves[0]
    }
    return described | {"colour": _tones(colour, left)}


def _count_half(grey: Floats) -> dict[str, list[Floats]]:
    # A little past the middle, so that the nose's cells see both of its sides.
    grey = np.ascontiguousarray(grey[:, : _HALF + 16])
    halved = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coarse = np.asarray(halved, np.float32)
    counts = {
        "shape": [
            histograms.gradients(grey, 4, 12),
            histograms.gradients(coarse, 4, 16),
            histograms.waves(grey, 8, 5),
            histograms.waves(coarse, 4, 5),
        ],
        "texture": [
            histograms.binary_patterns(smooth(grey, 0.5), 8, 2),
            histograms.binary_patterns(smooth(grey, 1.2), 16, 3),
            histograms.phase_patterns(grey, 16),
        ],
    }
    return {
        space: [part[:, :, : part.shape[2] * _HALF // grey.shape[1]] for part in parts]
        for space, parts in counts.items()
    }


def _tones(colour: Floats, left: float) -> Floats:
    """Each cell's lightness, and then TINTS numbers: the hue of three parts against the cheeks.

    The lamp's strength and colour cancel out, and lightness still tells grey photos apart.
    """
    cells = cv2.resize(colour, (_WIDTH // 8, _HEIGHT // 8), interpolation=cv2.INTER_AREA)
    levels = np.log(cells / (cells.mean(axis=(0, 1)) + 1) + 0.15)
    levels = (left * levels + (1 - left) * levels[:, ::-1])[:, : _HALF // 8]
    levels -= levels[_CHEEK].mean(axis=(0, 1))
    lightness = levels.mean(axis=2)
    tints = np.diff([levels[part].mean(axis=(0, 1)) for part in _TINTED])
    return _join([lightness.ravel() / (lightness[3:12, 2:].std() + 0.03), tints.ravel()])


def _join(parts: Iterable[Floats]) -> Floats:
    return np.concatenate(list(parts), dtype=np.float32)


def _straighten(photo: Photo, landmarks: Points) -> Floats:
    """The RGB window, bent so that each landmark lies where the average face has it."""
    average, grid, pull = _geometry()
    to_photo = fit_similarity(average, landmarks)
    # Twice the size and then smoothed, so that sharp photos are no grainier than soft ones.
    view = photo.view(
        to_photo, 2 * (_WIDTH + 2 * _MARGIN), 2 * (_HEIGHT + 2 * _MARGIN), extend=True
    )
    offsets = transform_back(to_photo, landmarks) - average
    places = grid + (pull @ offsets.astype(np.float32)).reshape(grid.shape)
    kernel = np.array([0.25, 0.5, 0.25])
    smoothed = cv2.sepFilter2D(view, cv2.CV_32F, kernel, kernel)
    bent = cv2.remap(smoothed, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(bent, np.float32)


@cache
def _geometry() -> tuple[Points, Floats, Floats]:
    """In the view: the average landmarks, the window's pixels, and each landmark's pull on them."""
    template = np.array(TEMPLATE) - (56, _TOP)
    template = (template + template[list(MIRRORED)] * (-1, 1)) / 2 + ((_WIDTH - 1) / 2, 0)
    pixels = np.indices((_HEIGHT, _WIDTH))[::-1].transpose(1, 2, 0)

    def nearness(points: np.ndarray) -> Points:
        squares = ((points.reshape(-1, 1, 2) - template) ** 2).sum(axis=2)
        return np.asarray(np.exp(-squares / (2 * _LANDMARK_REACH**2)) + 0.3)

    pull = nearness(pixels) @ np.linalg.inv(nearness(template) + 0.03 * np.eye(len(template)))
    grid = np.ascontiguousarray(2 * (pixels + _MARGIN), np.float32)
    return 2 * (template + _MARGIN), grid, pull.astype(np.float32)
