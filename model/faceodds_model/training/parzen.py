"""Tables of g(t) = log f_different(t) - log f_same(t), from Parzen estimates of the densities."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from faceodds_model.measures.tables import Tables
from faceodds_model.vectors import Flags, Floats

POINTS = 48
_BINS = 256
# Keeps every density above underflow, and no table could resolve a narrower window.
_NARROWEST_WINDOW = 1 / 32
_CAP = 12.0
_TRUSTED_PAIRS = 30
_LEAST_SLOPE = 0.5
_RAMP_QUANTILES = (0.03, 0.97)

Table = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Labels:
    """Which pairs show two people, and how many pairs each one stands for."""

    different: Flags
    weights: Floats


def stack(tables: Iterable[Table]) -> Tables:
    """Tables given as (grid, values)."""
    grids, values = (np.array(part) for part in zip(*tables, strict=True))
    parts = (grids[:, 0], grids[:, 1] - grids[:, 0], values)
    return Tables(*(part.astype(np.float32) for part in parts))


def paper_table(gaps: Floats, labels: Labels, window: float) -> Table:
    """As published: a window that is given, and the plain ratio of the two densities."""
    grid = _grid(0, gaps.max())
    same, different = _densities(gaps, labels, grid, window, mirror=False)
    return _held(grid, np.log(different / same).clip(-_CAP, _CAP))


def projection_table(gaps: Floats, labels: Labels, widening: float = 0) -> Table:
    """With a window of its own, mirrored at 0, never falling, and held past the last true pair.

    `widening` is the least window, as a share of the typical gap.
    """
    true_gaps = gaps[~labels.different]
    least = widening * np.sqrt(np.mean(gaps**2))
    grid = _grid(0, true_gaps.max() + 4 * least)
    window = max(_window(np.sqrt(np.mean(true_gaps**2)), len(true_gaps)), least)
    same, different = _densities(gaps, labels, grid, window, mirror=True)
    rising = isotonic_regression(np.log(different / same), weights=np.minimum(same, different)).x
    return _held(grid, rising.clip(-_CAP, _CAP))


def space_table(distances: Floats, labels: Labels) -> Table:
    """For a distance that separates well: Parzen where both kinds of pair are seen, else a line.

    It rises everywhere and is never capped, so very alike and very unlike pairs keep their order.
    """
    same, other = np.sort(distances[~labels.different]), np.sort(distances[labels.different])
    means, variances = zip(
        *(_moments(distances, labels.weights * kind) for kind in _kinds(labels)), strict=True
    )
    spread = max(float(np.sqrt(np.mean(variances))), 1e-6)
    grid = _grid(min(means) - spread, max(means) + spread)
    line = max(means[1] - means[0], 0.01 * spread) / spread**2 * (grid[1] - grid[0])
    window = _window(spread, len(same))
    same_density, other_density = _densities(distances, labels, grid, window, mirror=False)
    rises = np.diff(np.log(other_density / same_density))
    low = other[min(_TRUSTED_PAIRS, len(other) - 1)]
    high = same[max(len(same) - 1 - _TRUSTED_PAIRS, 0)]
    trusted = (grid[:-1] > low) & (grid[1:] < high)
    trusted[[0, -1]] = False
    rises = np.where(trusted, np.maximum(rises, _LEAST_SLOPE * line), line)
    values = np.concatenate([[0], np.cumsum(rises)])
    return grid, values - np.interp(np.mean(means), grid, values)


def identity_table(distances: Floats) -> Table:
    """No table at all: the distance itself, in units of its mean."""
    grid = _grid(0, distances.mean())
    return grid, grid / grid[-1]


def ramp_table(values: Floats) -> Table:
    """A trait or cue as it is, held outside the range that training saw.

    Such a value says nothing about identity alone, so its ratio of densities would be flat; it
    matters only beside a distance.
    """
    grid = _grid(*np.quantile(values, _RAMP_QUANTILES))
    held = grid.clip(grid[1], grid[-2])
    return grid, held - np.median(values)


def _grid(start: float, stop: float) -> Floats:
    return np.linspace(start, max(stop, start + 1e-3), POINTS)


def _held(grid: Floats, values: Floats) -> Table:
    return grid, np.append(values[:-1], values[-2])


def _window(spread: float, count: int) -> float:
    """Silverman's rule."""
    return float(1.06 * spread * count**-0.2)


def _kinds(labels: Labels) -> tuple[Flags, Flags]:
    return ~labels.different, labels.different


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.average((values - mean) ** 2, weights=weights))


def _densities(
    distances: Floats, labels: Labels, grid: Floats, window: float, *, mirror: bool
) -> Floats:
    """Same, then different: a fine histogram of each, smoothed by a Gaussian window."""
    low = min(float(distances.min()), grid[0])
    span = grid[-1] - low
    window = max(window, _NARROWEST_WINDOW * (grid[-1] - grid[0]))
    width = (span + 5 * window) / _BINS
    bins = np.minimum((distances - low) / width, _BINS - 1).astype(np.intp)
    counts = np.bincount(bins + _BINS * labels.different, labels.weights, 2 * _BINS).reshape(2, -1)
    centres = low + width * (np.arange(_BINS)[:, None] + 0.5)
    kernel = np.exp(-0.5 * ((grid - centres) / window) ** 2)
    if mirror:
        kernel += np.exp(-0.5 * ((grid + centres) / window) ** 2)
    found: Floats = counts / counts.sum(axis=1, keepdims=True) @ kernel + np.finfo(float).tiny
    return found
