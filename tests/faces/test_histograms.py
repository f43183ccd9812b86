import numpy as np
import pytest

from faceodds.faces.images import histograms


def stripes(degrees, wavelength):
    y, x = np.indices((48, 48))
    along = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    return (100 * np.sin(2 * np.pi * along / wavelength)).astype(np.float32)


@pytest.mark.parametrize("direction", range(12))
def test_a_ramp_fills_the_gradient_bin_of_its_direction(direction):
    counts = histograms.gradients(stripes(30 * direction, 1000), 8, 12)[:, 1:-1, 1:-1]
    assert counts[direction].sum() > 0.97 * counts.sum()


@pytest.mark.parametrize("direction", range(8))
def test_stripes_excite_the_wave_of_their_direction(direction):
    strengths = histograms.waves(stripes(22.5 * direction, 5), 8, 5)
    assert strengths.sum(axis=(1, 2)).argmax() == direction


@pytest.mark.parametrize(
    "count",
    [
        lambda grey: histograms.binary_patterns(grey, 8, 2),
        lambda grey: histograms.phase_patterns(grey, 16),
    ],
)
def test_patterns_follow_the_picture_and_not_its_exposure(count):
    one, other = np.random.default_rng(0).integers(0, 100, (2, 48, 48)).astype(np.float32)
    assert np.abs(count(2 * one + 30) - count(one)).sum() < 0.01 * count(one).sum()
    assert np.abs(count(other) - count(one)).sum() > 0.1 * count(one).sum()
