"""Both networks do better on a dark picture once it is brightened."""

import math
from typing import cast

import cv2

from faceodds.faces.face import Pixels

_WELL_LIT = 0.5
_MOST_GAIN = 10


def brightness_of(mean: float, deviation: float) -> float:
    """The log of the highlights' level: by the mean, dark skin in good light would seem unlit."""
    return math.log((mean + 2 * deviation + 1) / 256)


def brighten(pixels: Pixels, brightness: float | None = None) -> Pixels:
    """A well-lit picture comes back as it is. `brightness` defaults to the whole picture's."""
    if brightness is None:
        mean, deviation = cv2.meanStdDev(pixels.reshape(len(pixels), -1)[::4])
        brightness = brightness_of(mean.item(), deviation.item())
    gain = min(_WELL_LIT / math.exp(brightness), _MOST_GAIN)
    return pixels if gain <= 1 else cast(Pixels, cv2.convertScaleAbs(pixels, alpha=gain))
