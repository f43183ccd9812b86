"""Array types, and the vector arithmetic that several measures share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# Stands in for a zero length, so that a vector with no direction has a cosine of 0, not NaN.
TINY = 1e-12


def lengths(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis, never zero."""
    found: Floats = np.sqrt(np.vecdot(vectors, vectors) + TINY)
    return found


def unit(vectors: Floats) -> Floats:
    return vectors / lengths(vectors)[..., None]


def cosines(a: Floats, b: Floats) -> Floats:
    found: Floats = np.vecdot(a, b) / (lengths(a) * lengths(b))
    return found
