"""Linear maps by least squares and by logistic regression."""

import numpy as np
from scipy import linalg, optimize, special

from faceodds.faces.builtin.arrays import Linear, as_stored
from faceodds.faces.face import Floats


def fit_ridge(inputs: Floats, targets: np.ndarray, ridge: float) -> Linear:
    """`ridge` is a multiple of a row's mean squared distance from the mean row."""
    mean = inputs.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = inputs - mean
    scatter = centred.T @ centred
    scatter[np.diag_indices_from(scatter)] += ridge * scatter.trace() / len(inputs)
    factor = linalg.cho_factor(scatter.T, overwrite_a=True, check_finite=False)
    moments = centred.T @ targets.astype(np.float32)
    weights = as_stored(linalg.cho_solve(factor, moments, check_finite=False))
    return Linear(weights, (targets.mean(axis=0) - mean @ weights).astype(np.float32))


def fit_logistic(positives: Floats, negatives: Floats, ridge: float) -> Linear:
    """The map gives the log odds of a positive."""
    inputs = np.vstack([positives, negatives])
    mean = inputs.mean(axis=0)
    inputs -= mean
    signs = np.repeat([1.0, -1.0], [len(positives), len(negatives)])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = values[1:]
        margins = signs * (inputs @ weights.astype(np.float32) + values[0])
        slopes = (-signs * special.expit(-margins)).astype(np.float32)
        total = ridge * weights @ weights / 2 - special.log_expit(margins).sum()
        return total, np.append(slopes.sum(), slopes @ inputs + ridge * weights)

    start = np.zeros(1 + inputs.shape[1])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x.astype(np.float32)
    weights = as_stored(best[1:, np.newaxis])
    return Linear(weights, best[0] - mean @ weights)
