from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from faceodds_model.training.logistic import Problem, fit_betas, select


def problem(evidence, different, *, ridge=1e-3, signed=True):
    weights = np.where(different, 1 / different.sum(), 1 / (~different).sum())
    return Problem(evidence, different, weights, ridge, np.full(len(evidence), signed))


@pytest.fixture(scope="module")
def noisy():
    """Candidate 1 nearly repeats candidate 0, and candidate 4 points the wrong way."""
    rng = np.random.default_rng(0)
    different = rng.random(4000) < 0.8
    evidence = rng.normal(size=(6, 4000)) + np.outer([2, 0, 1.2, 0.7, -0.4, 0], different)
    evidence[1] = evidence[0] + 0.3 * evidence[1]
    return evidence, different


def scikit_learns(task, chosen):
    fit = LogisticRegression(C=1 / task.ridge, tol=1e-10, solver="newton-cholesky")
    rows = task.evidence[chosen].T
    fit.fit(rows, task.different, sample_weight=task.weights)
    chances = fit.predict_proba(rows)[np.arange(len(rows)), task.different.astype(int)]
    return fit, -task.weights @ np.log(chances) + task.ridge / 2 * (fit.coef_**2).sum()


def test_newtons_method_finds_scikit_learns_betas(noisy):
    task = problem(*noisy)
    ours, (theirs, _) = fit_betas(task, np.arange(6)), scikit_learns(task, np.arange(6))
    np.testing.assert_allclose(ours.betas, theirs.coef_[0], atol=2e-3)
    assert ours.intercept == pytest.approx(theirs.intercept_[0], abs=2e-3)


def test_the_greedy_choice_is_the_one_that_refitting_every_candidate_makes(noisy):
    task, expected = problem(*noisy), []
    for fit in islice(select(task), 4):
        rest = sorted(set(range(6)) - set(expected))
        expected.append(min(rest, key=lambda at: scikit_learns(task, [*expected, at])[1]))
        assert fit.chosen.tolist() == expected
    assert 1 not in expected


def test_a_distance_gets_no_negative_beta(noisy):
    assert fit_betas(problem(*noisy), np.arange(6)).betas[4] < -0.2
    bounded = fit_betas(problem(*noisy, signed=False), np.arange(6))
    assert bounded.betas[4] == 0
    assert (bounded.betas >= 0).all()


def test_the_intercept_for_gaussians_has_the_half_that_the_paper_omits():
    different = np.arange(100_000) % 2 == 1
    evidence = np.random.default_rng(0).normal(2.0 * different, 1)[None]
    fit = fit_betas(problem(evidence, different, ridge=0), np.array([0]))
    assert (fit.intercept, fit.betas[0]) == pytest.approx((-2, 2), abs=0.05)


def test_separable_pairs_give_finite_betas():
    different = np.arange(100) >= 10
    fit = fit_betas(problem(different[None].astype(float), different), np.array([0]))
    assert 1 < fit.betas[0] < 30
