"""Linear maps, by least squares and as the layers of a small classifier."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, special

from faceodds.faces.face import Floats
from faceodds.faces.runtime.linear_maps import Linear
from tools.fit_builtin.storage import as_stored

_HIDDEN_UNITS = 48
_EPOCHS, _BATCH = 16, 128
_RATE, _MOMENTUM, _DECAY = 0.05, 0.9, 2e-4
_DROPPED_INPUTS = 0.3


def fit_ridge(inputs: Floats, targets: np.ndarray, ridge: float) -> Linear:
    """`ridge` is a multiple of a row's mean squared distance from the mean row."""
    mean = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = inputs - mean
    wanted = (targets - targets.mean(axis=0)).astype(np.float32)
    penalty = ridge * float(centred.var(axis=0, dtype=np.float64).sum())
    # Two forms of the same solution; the smaller system is the quicker.
    if len(inputs) < inputs.shape[1]:
        weights = centred.T @ _solve(centred @ centred.T, penalty, wanted)
    else:
        weights = _solve(centred.T @ centred, penalty, centred.T @ wanted)
    weights = as_stored(weights)
    return Linear(weights, (targets.mean(axis=0) - mean @ weights).astype(np.float32))


def _solve(products: Floats, penalty: float, wanted: Floats) -> Floats:
    products[np.diag_indices_from(products)] += penalty
    factor = linalg.cho_factor(products.T, overwrite_a=True, check_finite=False)
    return np.asarray(linalg.cho_solve(factor, wanted, check_finite=False), np.float32)


def fit_classifier(
    positives: Sequence[Floats], negatives: Sequence[Floats], rng: np.random.Generator
) -> tuple[Linear, Linear]:
    """Two layers with a rectifier between them, which give the log odds of a positive."""
    inputs = np.array([*positives, *negatives])
    labels = (np.arange(len(inputs)) < len(positives)).astype(np.float32)[:, np.newaxis]
    mean = inputs.mean(axis=0)
    inputs -= mean
    hidden, verdict = (
        Linear(rng.normal(0, 0.1, shape).astype(np.float32), np.zeros(shape[1], np.float32))
        for shape in ((inputs.shape[1], _HIDDEN_UNITS), (_HIDDEN_UNITS, 1))
    )
    hidden.weights[:] *= 0.1
    parameters = [*hidden, *verdict]
    speeds = [np.zeros_like(values) for values in parameters]
    for epoch in range(_EPOCHS):
        rate = _RATE * (1 - epoch / _EPOCHS)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // _BATCH + 1):
            # Dropping inputs keeps it from leaning on a few cells, which glasses may hide.
            kept = rng.random((len(rows), inputs.shape[1]), np.float32) > _DROPPED_INPUTS
            seen = inputs[rows] * kept / (1 - _DROPPED_INPUTS)
            units = np.maximum(hidden.apply(seen), 0)
            errors = (special.expit(verdict.apply(units)) - labels[rows]) / len(rows)
            back = errors @ verdict.weights.T * (units > 0)
            slopes = (seen.T @ back, back.sum(axis=0), units.T @ errors, errors.sum(axis=0))
            for values, speed, slope in zip(parameters, speeds, slopes, strict=True):
                speed[:] = _MOMENTUM * speed + slope + _DECAY * values
                values -= rate * speed
    weights = as_stored(hidden.weights)
    return Linear(weights, hidden.bias - mean @ weights), verdict
