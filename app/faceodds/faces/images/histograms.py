"""Histograms (bins, rows, columns) over the cells of a grey picture."""

import math
from functools import cache

import cv2
import numpy as np

from faceodds.faces.face import Floats, Pixels

_WAVE_DIRECTIONS = 8
_PHASE_WINDOW = 7


def smooth(grey: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), sigma), np.float32)


def gradients(grey: Floats, cell: int, bins: int) -> Floats:
    """Signed gradient directions. The root of the strength keeps hard shadows from ruling."""
    strength, angle = cv2.cartToPolar(
        cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    )
    position = angle.ravel() * np.float32(bins / math.tau)
    lower = position.astype(np.intp)
    weight = np.sqrt(strength.ravel())
    upper_share = weight * (position - lower.astype(np.float32))
    planes = np.zeros((bins + 2) * grey.size, np.float32)
    places = lower * grey.size + np.arange(grey.size)
    planes[places] = weight - upper_share
    planes[places + grey.size] = upper_share
    # The two bins past a whole turn are the first two again.
    counts = _pool(planes.reshape(-1, *grey.shape), cell)
    counts[:2] += counts[bins:]
    return counts[:bins]


def waves(grey: Floats, cell: int, wavelength: float) -> Floats:
    """The strength of Gabor waves in eight directions."""
    detail = grey - smooth(grey, wavelength / 2)
    planes = np.empty((_WAVE_DIRECTIONS, *grey.shape), np.float32)
    for direction in range(_WAVE_DIRECTIONS // 2 + 1):
        angle = math.pi * direction / _WAVE_DIRECTIONS
        across, down = _wave(wavelength, math.cos(angle)), _wave(wavelength, math.sin(angle))
        falling, rising = _diagonal_responses(detail, across, down)
        planes[-direction] = _magnitude(*rising)
        planes[direction] = _magnitude(*falling)
    return _pool(planes, cell)


def binary_patterns(grey: Floats, cell: int, radius: int) -> Floats:
    """Uniform local binary patterns: which of eight neighbours are lighter than a pixel."""
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, radius, radius, radius, radius, cv2.BORDER_REPLICATE)
    codes = np.zeros(grey.shape, np.uint8)
    for bit in range(8):
        x = radius + round(radius * math.cos(bit * math.pi / 4))
        y = radius + round(radius * math.sin(bit * math.pi / 4))
        codes |= _above(padded[y : y + height, x : x + width] - grey) << bit
    labels = _uniform_labels()
    return _count(labels.take(codes), int(labels.max()) + 1, cell)


def phase_patterns(grey: Floats, cell: int) -> Floats:
    """Local phase quantisation: the signs of four low frequencies, which blur leaves alone."""
    flat = np.ones(_PHASE_WINDOW)
    phase = math.tau * (np.arange(_PHASE_WINDOW) - _PHASE_WINDOW // 2) / _PHASE_WINDOW
    wave = np.array([np.cos(phase), np.sin(phase)])
    falling, rising = _diagonal_responses(grey, wave, wave)
    responses = [*falling, *rising]
    for part in wave:
        responses += [_filter(grey, part, flat), _filter(grey, flat, part)]
    codes = np.zeros(grey.shape, np.uint8)
    for bit, response in enumerate(responses):
        codes |= _above(response) << bit
    return _count(codes, 256, cell)


def root_shares(counts: Floats) -> Floats:
    """The root of each bin's share of its cell, flattened. Nearly empty cells stay small."""
    totals = counts.sum(axis=0)
    shares: Floats = np.sqrt(counts / (totals + (0.05 * totals.mean() + 1e-6)))
    return shares.ravel()


def _magnitude(real: Floats, imaginary: Floats) -> Floats:
    # OpenCV's rounds differently according to where in memory the arrays lie.
    return np.sqrt(real * real + imaginary * imaginary)


def _above(values: Floats) -> Pixels:
    # A flat region must not be coded by its rounding errors, which differ among processors.
    return (values > 0.01).view(np.uint8)


def _filter(grey: Floats, across: np.ndarray, down: np.ndarray) -> Floats:
    return np.asarray(cv2.sepFilter2D(grey, cv2.CV_32F, across, down), np.float32)


def _diagonal_responses(
    grey: Floats, across: np.ndarray, down: np.ndarray
) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """Real and imaginary responses to the product of two complex waves, and to its mirror."""
    cc, cs, sc, ss = (_filter(grey, x, y) for x in across for y in down)
    return (cc - ss, sc + cs), (cc + ss, sc - cs)


@cache
def _wave(wavelength: float, slant: float) -> np.ndarray:
    sigma = 0.45 * wavelength
    x = np.arange(-int(2.5 * sigma), int(2.5 * sigma) + 1)
    phase = math.tau * slant * x / wavelength
    return np.asarray(np.exp(-((x / sigma) ** 2) / 2) * [np.cos(phase), np.sin(phase)])


@cache
def _uniform_labels() -> Pixels:
    """A label for each pattern with at most two changes around its circle; one for the rest."""
    uniform = np.array([(n ^ (n >> 1 | (n & 1) << 7)).bit_count() <= 2 for n in range(256)])
    return np.asarray(np.where(uniform, uniform.cumsum() - 1, uniform.sum()), np.uint8)


def _count(codes: Pixels, bins: int, cell: int) -> Floats:
    half = cell // 2
    rows, columns = (side // half for side in codes.shape)
    y, x = np.arange(codes.shape[0])[:, np.newaxis], np.arange(codes.shape[1])
    places = codes.astype(np.intp) * (rows * columns) + (y // half * columns + x // half)
    counts = np.bincount(places.ravel(), minlength=bins * rows * columns)
    return _pool(counts.astype(np.float32).reshape(bins, rows, columns), 2)


def _pool(planes: Floats, cell: int) -> Floats:
    """Cells overlap, so that a small shift makes a small change."""
    _, height, width = planes.shape
    return _tents(height, cell) @ (planes @ _tents(width, cell).T)


@cache
def _tents(length: int, cell: int) -> Floats:
    centres = (np.arange(length // cell) + 0.5) * cell - 0.5
    distances = np.abs(np.arange(length) - centres[:, np.newaxis])
    return np.maximum(1 - distances / cell, 0).astype(np.float32)
