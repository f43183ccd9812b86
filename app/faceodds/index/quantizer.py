"""Search vectors as 4-bit codes, one for each pair of coordinates. Nothing here is trained."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

MIN_WIDTH = 128
# Products of whole numbers this small add up exactly in float32, so a face's code does not
# depend on the order in which BLAS sums, which varies with the size of the batch.
WHOLE = 2048
GRID_STEPS_PER_DEVIATION = 32
# The mean product of a standard normal coordinate with its coded value.
USUAL_KEPT_SQUARE = 0.897


class Quantizer:
    """A fixed rotation makes every coordinate about standard normal, which one codebook suits."""

    def __init__(self, search_width: int) -> None:
        self._rotation = np.rint(rotation_for(search_width) * WHOLE)
        self.width: int = self._rotation.shape[1]
        # The best 16 points for a plane's normal distribution. The first is the origin, so a
        # wiped code resembles nobody.
        points = np.concatenate([[0], _ring(6, 0.92), _ring(9, 1.92)])
        self.codebook = np.stack([points.real, points.imag], axis=1).astype(np.float32)
        steps = np.arange(256, dtype=np.uint8).view(np.int8) / GRID_STEPS_PER_DEVIATION
        grid = (steps[None, :] + 1j * steps[:, None]).reshape(-1, 1)
        self._nearest_point = np.abs(grid - points).argmin(axis=1).astype(np.uint8)
        inner_products = (grid[:, 0] * points[self._nearest_point].conj()).real
        self._kept_square = np.rint(inner_products * WHOLE).astype(np.int16)

    def rotate(self, vectors: Vectors) -> Vectors:
        rotated: Vectors = np.rint(vectors * np.float32(WHOLE)) @ self._rotation
        rotated *= np.float32(self.width**0.5 / WHOLE**2)
        return rotated

    def encode(self, vectors: Vectors) -> NDArray[np.uint8]:
        """Codes (n, width / 2), each in 0..15, of unit vectors."""
        rotated = self.rotate(vectors)
        # Coding shortens some vectors more than others, which would bias their estimates.
        # Stretching those first takes away an eighth of the estimates' variance.
        kept = self._kept_square.take(_cells(rotated)).sum(axis=1, keepdims=True, dtype=np.int32)
        rotated *= (USUAL_KEPT_SQUARE * WHOLE * self.width / np.maximum(kept, 1)).astype(np.float32)
        return np.asarray(self._nearest_point.take(_cells(rotated)))


@cache
def quantizer_for(search_width: int) -> Quantizer:
    """Galleries share one."""
    return Quantizer(search_width)


@cache
def rotation_for(search_width: int) -> Vectors:
    """Fixed orthonormal rows, which take a search vector to the width that is coded."""
    width = max(MIN_WIDTH, search_width + -search_width % 4)
    # The legacy generator's stream is the same in every NumPy release.
    noise = np.random.RandomState(0).standard_normal((width, search_width))
    return np.linalg.qr(noise).Q.T.astype(np.float32)


def _cells(rotated: Vectors) -> NDArray[np.uint16]:
    """Each pair of coordinates as the number of its cell in a grid of 256 by 256."""
    steps = rotated * np.float32(GRID_STEPS_PER_DEVIATION)
    np.rint(steps.clip(-127, 127, out=steps), out=steps)
    return steps.astype(np.int8).view("<u2")


def _ring(count: int, radius: float) -> NDArray[np.complex128]:
    return np.asarray(radius * np.exp(2j * np.pi * np.arange(count) / count), np.complex128)
