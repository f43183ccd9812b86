"""Places that may hold a face, by OpenCV's cascade, an octave of sizes at a time."""

import cmath
import math
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import cv2
import numpy as np

from faceodds.faces.alignment import similarity, template_at
from faceodds.faces.face import Detection
from faceodds.faces.images.photo import Photo

CASCADE_NAME = "haarcascade_frontalface_alt2.xml"

_WINDOW = 20
_SIZE_RATIO = 2**0.25
# The finest level is this much smaller than the photo, within these bounds on its long side.
_FINEST_STEP = 1.75
_SHORTEST_SIDE, _LONGEST_SIDE = 64, 1100
_MARGIN = 8
# The cascade's box in the aligned face: its centre and its side.
_BOX_CENTRE, _BOX_SIDE = complex(56, 62.4), 118


class Cascade:
    """OpenCV's classifier keeps state while it scans, so each caller borrows its own."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._idle.put(_read_classifier())

    def boxes(self, grey: np.ndarray) -> list[tuple[complex, float]]:
        """Centres and sides, up to twice the smallest size; those hit most often come first."""
        try:
            classifier = self._idle.get_nowait()
        except Empty:
            classifier = _read_classifier()
        hits = classifier.detectMultiScale(grey, _SIZE_RATIO, 0, maxSize=(2 * _WINDOW - 2,) * 2)
        self._idle.put(classifier)
        # Grouping drops lone hits unless each is listed twice. Sorting undoes OpenCV's threads.
        groups, votes = cv2.groupRectangles(sorted(np.asarray(hits).tolist()) * 2, 1, 0.25)
        ranked = np.reshape(groups, (-1, 4))[np.argsort(np.negative(votes), None, kind="stable")]
        return [(complex(x, y) + (w - 1) / 2 * (1 + 1j), w) for x, y, w, _ in ranked.tolist()]


class Pyramid:
    """Grey copies of a photo, each half the size of the one before. `steps` is coarsest first."""

    def __init__(self, photo: Photo) -> None:
        side = max(photo.width, photo.height)
        step = max(min(_FINEST_STEP, side / _SHORTEST_SIDE), side / _LONGEST_SIDE)
        width, height = (math.ceil(length / step) for length in (photo.width, photo.height))
        view = photo.view(similarity(step, (step - 1) / 2 * (1 + 1j)), width, height, extend=True)
        grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        self._levels = {}
        while min(grey.shape) + _MARGIN >= _WINDOW:
            self._levels[step] = grey
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            step *= 2
        self.steps = list(reversed(self._levels))

    def side(self, step: float) -> int:
        return int(max(self._levels[step].shape))

    def guesses(self, cascade: Cascade, step: float, degrees: float) -> list[Detection]:
        """Faces of 20 to 40 steps across, turned clockwise by about `degrees`."""
        level = self._levels[step]
        turn = cmath.rect(1, math.radians(degrees))
        cos, sin = abs(turn.real), abs(turn.imag)
        rows, columns = level.shape
        width = round(cos * columns + sin * rows) + 2 * _MARGIN
        height = round(sin * columns + cos * rows) + 2 * _MARGIN
        corner = (complex(columns - 1, rows - 1) - turn * complex(width - 1, height - 1)) / 2
        # The margin lets the cascade see a face that fills the frame.
        turned = cv2.warpAffine(
            level,
            similarity(turn, corner),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        guesses = []
        for centre, side in cascade.boxes(turned):
            in_photo = (corner + turn * centre) * step + (step - 1) / 2 * (1 + 1j)
            scale = turn * step * side / _BOX_SIDE
            guesses.append(template_at(similarity(scale, in_photo - scale * _BOX_CENTRE)))
        return guesses


def largest_face(step: float) -> float:
    """The height of the largest face that a level can show, in the photo's pixels."""
    return 2 * _WINDOW * step


def _read_classifier() -> Any:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, CASCADE_NAME)))  # type: ignore[attr-defined]
