"""Search vectors as 4-bit codes, one for each two or three coordinates. Nothing here is trained."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Points = NDArray[np.float64]

MIN_WIDTH = 128
# A scan's time grows with the number of codes, so a wider vector gets one for three coordinates.
MAX_PAIRED_WIDTH = 256
# FAISS scans 136 codes a face in two thirds of the time that it takes for 134.
CODES_AT_ONCE = 4
# Products of whole numbers this small add up exactly in float32, so a face's code does not
# depend on the order in which BLAS sums, which varies with the size of the batch.
WHOLE = 2048
# Codes are looked up in a grid, whose cells have 16-bit numbers. Its side, in standard deviations:
GRID_SPAN = 8


class Quantizer:
    """A fixed rotation makes every coordinate about standard normal, which one codebook suits."""

    def __init__(self, search_width: int) -> None:
        self._rotation = np.rint(rotation_for(search_width) * WHOLE)
        self._group = _group_for(search_width)
        self.width: int = self._rotation.shape[1]
        self.code_count = self.width // self._group
        points = _codebook(self._group)
        self.codebook = points.astype(np.float32)

        self._grid_side = 1 << (16 // self._group)
        cells = np.indices([self._grid_side] * self._group).reshape(self._group, -1).T
        grid = (cells / self._grid_side - 0.5) * GRID_SPAN
        nearest = (np.vecdot(points, points) - 2 * grid @ points.T).argmin(axis=1)
        inner_products = np.vecdot(grid, points[nearest])
        self._nearest_point = nearest.astype(np.uint8)
        self._kept_square = np.rint(inner_products * WHOLE).astype(np.int16)
        density = np.exp(-np.vecdot(grid, grid) / 2)
        # The mean product of a standard normal coordinate with its coded value.
        self.usual_kept_square = float(np.average(inner_products, weights=density)) / self._group

    def rotate(self, vectors: Vectors) -> Vectors:
        rotated: Vectors = np.rint(vectors * np.float32(WHOLE)) @ self._rotation
        rotated *= np.float32(self.width**0.5 / WHOLE**2)
        return rotated

    def encode(self, vectors: Vectors) -> NDArray[np.uint8]:
        """Codes (n, code_count), each in 0..15, of unit vectors."""
        rotated = self.rotate(vectors)
        # Coding shortens some vectors more than others, which would bias their estimates.
        # Stretching those first takes away an eighth of the estimates' variance.
        kept = self._kept_square.take(self._cells(rotated))
        total = np.maximum(kept.sum(axis=1, keepdims=True, dtype=np.int32), 1)
        rotated *= (self.usual_kept_square * WHOLE * self.width / total).astype(np.float32)
        return np.asarray(self._nearest_point.take(self._cells(rotated)))

    def _cells(self, rotated: Vectors) -> NDArray[np.uint16]:
        """Each group of coordinates as the number of its cell in the grid."""
        side, group = self._grid_side, self._group
        places = rotated * np.float32(side / GRID_SPAN)
        places += np.float32(side / 2 + 0.5)
        digits = places.clip(0, side - 1, out=places).astype(np.uint16)
        cells: NDArray[np.uint16] = digits[:, ::group]
        for axis in range(1, group):
            cells = cells * np.uint16(side) + digits[:, axis::group]
        return cells


@cache
def quantizer_for(search_width: int) -> Quantizer:
    """Galleries share one."""
    return Quantizer(search_width)


@cache
def rotation_for(search_width: int) -> Vectors:
    """Fixed orthonormal rows, which take a search vector to the width that is coded."""
    multiple = CODES_AT_ONCE * _group_for(search_width)
    width = max(MIN_WIDTH, search_width + -search_width % multiple)
    # The legacy generator's stream is the same in every NumPy release.
    noise = np.random.RandomState(0).standard_normal((width, search_width))
    return np.linalg.qr(noise).Q.T.astype(np.float32)


def _group_for(search_width: int) -> int:
    return 2 if search_width <= MAX_PAIRED_WIDTH else 3


def _codebook(group: int) -> Points:
    """16 points that suit a normal distribution. A wiped code, the origin, resembles nobody."""
    if group == 2:
        return np.vstack([[0, 0], _ring(6, 0.92), _ring(9, 1.92)])
    return np.vstack([[0, 0, 0], _shell(15, 1.62)])


def _ring(count: int, radius: float) -> Points:
    angles = 2 * np.pi * np.arange(count) / count
    points: Points = np.column_stack([np.cos(angles), np.sin(angles)])
    return radius * points


def _shell(count: int, radius: float) -> Points:
    """Spread evenly over a sphere, along Fibonacci's spiral."""
    heights = (2 * np.arange(count) + 1) / count - 1
    angles, across = np.pi * (3 - np.sqrt(5)) * np.arange(count), np.sqrt(1 - heights**2)
    points: Points = np.column_stack([across * np.cos(angles), across * np.sin(angles), heights])
    return radius * points
