"""Five landmarks from a rough guess, by regressors that each look where the one before points."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from faceodds.faces.alignment import ALIGNED_SIDE, TEMPLATE, fit_similarity, transform
from faceodds.faces.face import Floats, Pixels, Points
from faceodds.faces.images.histograms import gradients, root_shares
from faceodds.faces.images.photo import Photo
from faceodds.faces.runtime.linear_maps import Linear


class Window(NamedTuple):
    """A square of `side` pixels that shows `span` pixels of the aligned face."""

    span: int
    side: int
    cell: int = 4

    def place(self, landmarks: Points) -> Points:
        """The similarity from this window to where a face has these landmarks."""
        centred = np.array(TEMPLATE) - (ALIGNED_SIDE / 2, _CENTRE_HEIGHT)
        return fit_similarity(centred * (self.side / self.span) + (self.side - 1) / 2, landmarks)


_CENTRE_HEIGHT = 68
STAGES = {
    "rough": Window(128, 48),
    "closer": Window(112, 56),
    "near": Window(96, 64),
    "exact": Window(88, 72),
}
HIDDEN, VERDICT = "hidden", "verdict"
_EVIDENCE = (Window(128, 40), Window(88, 56))
_CLOSE_UP = Window(168, 128)


class CloseUp(NamedTuple):
    """The grey surroundings of a guess, from which every stage takes its window."""

    grey: Pixels
    to_photo: Points

    def from_photo(self, points: Points) -> Points:
        return transform_back(self.to_photo, points)

    def look(self, window: Window, landmarks: Points) -> tuple[Floats, Points]:
        """The gradients around these landmarks, and the window's placement."""
        placement = window.place(landmarks)
        seen = cv2.warpAffine(
            self.grey,
            placement,
            (window.side, window.side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return root_shares(gradients(seen.astype(np.float32), window.cell, 12)), placement


def transform_back(matrix: Points, points: Points) -> Points:
    return transform(np.asarray(cv2.invertAffineTransform(matrix)), points)


def close_up(photo: Photo, guess: Points) -> CloseUp:
    to_photo = _CLOSE_UP.place(guess)
    view = photo.view(to_photo, _CLOSE_UP.side, _CLOSE_UP.side, extend=True)
    return CloseUp(np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.uint8), to_photo)


def settle(maps: Mapping[str, Linear], view: CloseUp, landmarks: Points) -> Points:
    for stage, window in STAGES.items():
        seen, placement = view.look(window, landmarks)
        landmarks = transform(placement, maps[stage].apply(seen).reshape(-1, 2).astype(np.float64))
    return landmarks


def evidence(view: CloseUp, landmarks: Points) -> Floats:
    return np.concatenate([view.look(window, landmarks)[0] for window in _EVIDENCE])


def find_landmarks(maps: Mapping[str, Linear], photo: Photo, guess: Points) -> tuple[Points, float]:
    """The landmarks, and the confidence that they lie on a face."""
    view = close_up(photo, guess)
    landmarks = settle(maps, view, view.from_photo(guess))
    log_odds = maps[VERDICT].apply(np.maximum(maps[HIDDEN].apply(evidence(view, landmarks)), 0))
    return transform(view.to_photo, landmarks), float(expit(log_odds.item()))
