"""Both networks do better on a dark picture once it is brightened; YuNet, on a faded one too."""

import math
from typing import cast

import cv2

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
    if brightness is None:
        mean, deviation = cv2.meanStdDev(pixels.reshape(len(pixels), -1)[::4])
        brightness = brightness_of(mean.item(), deviation.item())
    gain = min(_WELL_LIT / math.exp(brightness), _MOST_GAIN)
    return pixels if gain <= 1 else cast(Pixels, cv2.convertScaleAbs(pixels, alpha=gain))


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
