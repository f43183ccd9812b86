"""Liu's discriminant analysis, and what he says of the cosine after it."""

import numpy as np
import pytest
from scipy import stats

from faceodds_model.errors import ModelError
from faceodds_model.measures.geometric import Cosine, Liu
from faceodds_model.training.fit import Source, fit_optimal
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.subspaces import Scatter, discriminants, principal_axes, whitening
from tests.measures.made_up import WIDTH, made_up_samples, missed

COSINE = Cosine("cosine", 2, None, absolute=False)
CORRELATION = Cosine("normalized_correlation", 2, None, absolute=True)
LIU = Liu("liu", 2, None, p=2)


def scatter_of(samples):
    return Scatter.of(samples.vectors, samples.people, samples.repeated_people())


def nearest(measure, probe, means):
    return measure.score(np.array([probe]), np.array(means)).argmax()


def test_both_scatters_become_diagonal_at_once(strangers):
    scatter = scatter_of(strangers)
    gains, directions = discriminants(scatter, ridge=0)
    np.testing.assert_allclose(directions.T @ scatter.within @ directions, np.eye(WIDTH), atol=1e-8)
    np.testing.assert_allclose(
        directions.T @ scatter.between @ directions, np.diag(gains), atol=1e-6
    )
    np.testing.assert_allclose(scatter.within + scatter.between, scatter.total, atol=1e-9)


def test_a_singular_scatter_is_refused_without_a_cure():
    with pytest.raises(ModelError, match="singular"):
        discriminants(scatter_of(made_up_samples(30, 2, seed=1, width=100)), ridge=0)


@pytest.mark.parametrize(
    ("cure", "kept"), [(Settings(ridge=0.3), 119), (Settings(ridge=0, components=40), 40)]
)
def test_a_ridge_or_fewer_components_cures_a_singular_scatter(cure, kept):
    fitted = fit_optimal(made_up_samples(60, 2, seed=1, width=150), Source(), cure)
    unseen = made_up_samples(60, 2, seed=2, width=150)
    templates = fitted.projector.project(unseen.vectors, None)
    assert fitted.projector.layout.discriminants == kept
    assert missed(fitted.measures["cosine"], templates, unseen.people, rate=0.05) < 0.2


def test_the_cosine_after_whitening_is_the_bayes_rule_only_for_means_of_equal_length():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(5, 5))
    within = mixing @ mixing.T
    cosine = Cosine("wwc", 5, whitening(within, ridge=0), absolute=False)

    def agreement(whitened_lengths):
        means = stats.uniform_direction(5).rvs(8, rng) * whitened_lengths @ mixing.T
        probes = means.repeat(100, axis=0) + rng.normal(size=(800, 5)) @ mixing.T
        bayes = np.argmax([stats.multivariate_normal(m, within).logpdf(probes) for m in means], 0)
        return np.mean(cosine.score(probes, means).argmax(axis=1) == bayes)

    assert agreement(2.0) == 1
    assert agreement(np.linspace(0.5, 5, 8)[:, None]) < 0.9


def test_the_cosine_ignores_distance_and_liu_does_not():
    probe, means = (1, 0), [(1, 0.2), (10, 0)]
    assert [nearest(measure, probe, means) for measure in (COSINE, CORRELATION, LIU)] == [1, 1, 0]


def test_the_cosine_fails_past_a_right_angle_and_liu_does_not():
    probe, means = (0.1, 0), [(-0.1, 0.02), (3, 4)]
    assert [nearest(measure, probe, means) for measure in (COSINE, LIU)] == [1, 0]


@pytest.mark.parametrize("shape", [(300, 40), (40, 300), (1510, 1510)])
def test_principal_axes_are_the_true_ones_for_any_shape(shape):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(side, 30))).Q for side in shape)
    rows = (left * 0.8 ** np.arange(30) @ right.T).astype(np.float32)
    overlap = np.abs(principal_axes(rows, 8, rng).T @ right[:, :8])
    np.testing.assert_allclose(overlap, np.eye(8), atol=1e-3)


def test_photos_from_another_source_do_not_look_alike_for_lacking_the_training_mean():
    rng = np.random.default_rng(0)
    people = np.arange(100).repeat(2)
    faces = rng.normal(size=(100, 64))[people] + 0.5 * rng.normal(size=(200, 64))
    fitted = fit_optimal(Samples.one_per_photo(faces + 1, people), Source(), Settings())
    strangers = fitted.projector.project(rng.normal(size=(200, 64)), None)
    assert abs(fitted.measures["cosine"].score(strangers[:100], strangers[100:]).mean()) < 0.02
