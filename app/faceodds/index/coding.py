"""From a model's templates to the codes that the fast scan reads."""

import numpy as np
from numpy.typing import NDArray

from faceodds.index.quantizer import Quantizer, quantizer_for
from faceodds.index.rows import widened
from faceodds_model.model import Model

Codes = NDArray[np.uint8]

# Few enough for the working arrays to stay in the processor's cache.
_ROWS_AT_ONCE = 1024


def quantizer_of(model: Model) -> Quantizer:
    blank = np.ones((1, model.template_width), np.float32)
    return quantizer_for(model.search_vectors(blank).shape[1])


def codes_of(model: Model, quantizer: Quantizer, halves: NDArray[np.float16]) -> Codes:
    codes = np.empty((len(halves), quantizer.code_count), np.uint8)
    for start in range(0, len(halves), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        codes[part] = quantizer.encode(model.search_vectors(widened(halves[part])))
    return codes
