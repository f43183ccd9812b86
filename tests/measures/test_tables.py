import numpy as np
import pytest
from scipy import stats

from faceodds_model.training import parzen

PAIRS = 40_000
SAME, DIFFERENT = 1.0, 4.0


@pytest.fixture(scope="module")
def labels():
    return parzen.Labels(np.arange(2 * PAIRS) >= PAIRS, np.full(2 * PAIRS, 1 / PAIRS))


@pytest.fixture(scope="module")
def gaps(labels):
    spreads = np.sqrt(np.where(labels.different, DIFFERENT, SAME))
    return np.abs(np.random.default_rng(0).normal(0, spreads))


def look_up(table, distances):
    return parzen.stack([table]).look_up(np.asarray(distances, float)[None])[0]


def test_gaussian_differences_give_the_closed_form(gaps, labels):
    at = np.linspace(0, 2.5, 11)
    window = 1.06 * PAIRS**-0.2
    same, different = SAME + window**2, DIFFERENT + window**2
    expected = 0.5 * np.log(same / different) + 0.5 * at**2 * (1 / same - 1 / different)
    np.testing.assert_allclose(
        look_up(parzen.projection_table(gaps, labels), at), expected, atol=0.08
    )


def test_the_papers_table_is_the_ratio_of_two_kernel_estimates(gaps, labels):
    at, window = np.linspace(0, 3, 7), 0.5
    same, different = (
        stats.gaussian_kde(part, window / part.std(ddof=1)).logpdf(at)
        for part in gaps.reshape(2, -1)
    )
    table = parzen.paper_table(gaps, labels, window)
    np.testing.assert_allclose(look_up(table, at), different - same, atol=0.02)


@pytest.mark.parametrize(
    "transform", [lambda t: 1000 * t, np.log1p, lambda t: t**1.5, lambda t: t + np.tanh(t)]
)
def test_an_increasing_transform_of_the_distance_hardly_changes_the_table(gaps, labels, transform):
    at = np.linspace(0.2, 2.5, 12)
    plain = look_up(parzen.projection_table(gaps, labels), at)
    transformed = look_up(parzen.projection_table(transform(gaps), labels), transform(at))
    assert np.ptp(plain) > 2
    np.testing.assert_allclose(transformed, plain, atol=0.15)


def test_a_gap_beyond_all_training_is_never_neutral(gaps, labels):
    values = look_up(parzen.projection_table(gaps, labels), [*np.linspace(0, 10, 200), 1e4])
    assert (np.diff(values) >= -1e-6).all()
    assert values[-1] == values[-2] > 3


@pytest.mark.parametrize("separation", [2, 30])
def test_a_whole_space_table_is_the_likelihood_ratio_and_never_saturates(labels, separation):
    distances = np.random.default_rng(1).normal(separation * labels.different, 1)
    table = parzen.space_table(distances, labels)
    at = separation / 2 + np.linspace(-1.5, 1.5, 7)
    np.testing.assert_allclose(look_up(table, at), separation * (at - separation / 2), atol=0.6)
    assert (np.diff(look_up(table, np.linspace(-100, 100, 2000))) > 0).all()
