"""Both networks do better on a dark picture once it is brightened; YuNet, on a faded one too."""

import math
from typing import cast

import cv2
import numpy as np

from faceodds.faces.face import Pixels

_WELL_LIT = 0.5
_MOST_GAIN = 10
# A standard deviation of levels.
_FULL_CONTRAST = 28
_MOST_STRETCH = 5


def brightness_of(mean: float, deviation: float) -> float:
    """The log of the highlights' level: by the mean, dark skin in good light would seem unlit."""
    return math.log((mean + 2 * deviation + 1) / 256)


def brighten(pixels: Pixels, brightness: float | None = None) -> Pixels:
    """A well-lit picture comes back as it is. `brightness` defaults to the whole picture's."""
    gain = _gain_for(pixels, brightness)
    return pixels if gain <= 1 else cast(Pixels, cv2.convertScaleAbs(pixels, alpha=gain))


def brighten_scene(pixels: Pixels, face_size: int) -> Pixels:
    """As `brighten`, but less around what is lit: a lit face in a dark room would turn white."""
    gain = _gain_for(pixels)
    if gain <= 1:
        return pixels
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    cells = [math.ceil(2 * side / face_size) for side in grey.shape[::-1]]
    levels = cv2.resize(grey, cells, interpolation=cv2.INTER_AREA)
    highlights = cv2.dilate(levels, np.ones((3, 3), np.uint8))
    # The level that becomes white.
    white = cv2.resize(np.maximum(highlights, round(255 / gain)), grey.shape[::-1])
    return cast(Pixels, cv2.divide(pixels, cv2.cvtColor(white, cv2.COLOR_GRAY2RGB), scale=255))


def _gain_for(pixels: Pixels, brightness: float | None = None) -> float:
    if brightness is None:
        mean, deviation = cv2.meanStdDev(pixels.reshape(len(pixels), -1)[::4])
        brightness = brightness_of(mean.item(), deviation.item())
    return min(_WELL_LIT / math.exp(brightness), _MOST_GAIN)


def restore(pixels: Pixels, middle: slice) -> Pixels:
    """Brightened, and with its contrast stretched if that of its `middle` is faint."""
    pixels = brighten(pixels)
    means, deviations = cv2.meanStdDev(pixels[middle, middle][::4])
    gain = min(_FULL_CONTRAST**2 / (deviations.mean() ** 2 + 1), _MOST_STRETCH)
    if gain <= 1:
        return pixels
    # Stretching would magnify grain and scratches too, so they are smoothed in proportion.
    smooth = cv2.medianBlur(pixels, 1 if gain < 1.3 else 3 if gain < 3 else 5)
    return cast(Pixels, cv2.addWeighted(smooth, gain, smooth, 0, means.mean() * (1 - gain)))
