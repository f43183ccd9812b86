"""Which part of the picture has changed, from a thumbnail of it."""

import cv2
import numpy as np

from faceodds.faces.face import Box, Floats, Pixels
from faceodds_model.vectors import Doubles

_CELLS = 120  # along the longer side
# A cell has changed once it moves by this many times the median of all, which is the sensor's
# noise. The bounds, in grey levels, are for a clean picture and for one that changes as a whole.
_NOISE_FACTOR, _LEAST_CHANGE, _SURE_CHANGE = 6, 3, 12
# The detector may miss a poor face once or twice, so a change is remembered for a while.
_MEMORY_SECONDS = 1
# In cells. Only a face's mouth may have moved.
_MARGIN = 10


class Motion:
    def __init__(self) -> None:
        self._levels: Floats = np.empty((0, 0), np.float32)
        self._changed_at: Doubles = np.empty((0, 0))

    def changed(self, grey: Pixels, time: float) -> Box | None:
        """A box around all that has changed lately. At first that is everything."""
        cell = max(1, min(round(max(grey.shape) / _CELLS), *grey.shape))
        rows, columns = (side // cell for side in grey.shape)
        whole_cells = grey[: rows * cell, : columns * cell]
        thumbnail = cv2.resize(whole_cells, (columns, rows), interpolation=cv2.INTER_AREA)
        # Smoothed, so that one flickering cell is no change.
        levels = np.asarray(cv2.blur(thumbnail.astype(np.float32), (2, 2)), np.float32)
        if levels.shape != self._levels.shape:
            self._levels, self._changed_at = levels, np.full(levels.shape, float(time))
        # Against each cell's level at its last change, so that slow movement adds up.
        change = np.abs(levels - self._levels)
        moved = change > np.clip(_NOISE_FACTOR * np.median(change), _LEAST_CHANGE, _SURE_CHANGE)
        self._levels[moved], self._changed_at[moved] = levels[moved], time
        lately = np.abs(time - self._changed_at) < _MEMORY_SECONDS
        if not lately.any():
            return None
        x, y, width, height = cv2.boundingRect(lately.astype(np.uint8))
        cells = x - _MARGIN, y - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN
        return Box(*(cell * count for count in cells))
