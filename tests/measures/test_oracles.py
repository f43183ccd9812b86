"""Each measure against a slow calculation that shares no code with it."""

import numpy as np
import pytest
from scipy import linalg, stats
from scipy.interpolate import interp1d
from scipy.spatial.distance import cdist, cosine, euclidean
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from faceodds_model.measures.elementary import SPACE_FORMS, Projections, Spaces
from faceodds_model.measures.geometric import Liu
from faceodds_model.training.fit import Source, fit_measures
from faceodds_model.training.settings import Settings
from tests.measures.made_up import WIDTH, made_up_samples

TERMS = 10
P = 1.5


class Reference:
    """The textbook formulas, on the features themselves."""

    def __init__(self, samples):
        self.x, labels = samples.vectors.astype(float), samples.people
        self.groups = [self.x[labels == label] for label in np.unique(labels)]
        self.within = np.mean([np.cov(group.T, bias=True) for group in self.groups], axis=0)
        self.total = np.cov(self.x.T, bias=True)
        self.pca = PCA(svd_solver="full").fit(self.x)
        self.lda = LinearDiscriminantAnalysis(solver="eigen").fit(self.x, labels)

    def discriminants(self, x):
        return (x - self.x.mean(axis=0)) @ self.lda.scalings_

    def euclidean(self, a, b):
        return -cdist(self.discriminants(a), self.discriminants(b))

    def cosine(self, a, b):
        return 1 - cdist(self.discriminants(a), self.discriminants(b), "cosine")

    def normalized_correlation(self, a, b):
        return np.abs(self.cosine(a, b))

    def liu(self, a, b):
        gaps = cdist(self.discriminants(a), self.discriminants(b), "minkowski", p=P)
        return np.abs(self.cosine(a, b)) / gaps

    def whitened(self, a, b, covariance):
        root = linalg.inv(linalg.sqrtm(covariance))
        return 1 - cdist((a - self.x.mean(0)) @ root, (b - self.x.mean(0)) @ root, "cosine")

    def whitened_cosine(self, a, b):
        return self.whitened(a, b, self.total)

    def wwc(self, a, b):
        return self.whitened(
            a, b, self.within + 0.01 * np.trace(self.within) / WIDTH * np.eye(WIDTH)
        )

    def pwc(self, a, b):
        spreads = np.mean([self.pca.transform(g).var(axis=0, ddof=1) for g in self.groups], axis=0)
        return self.whitened(a, b, self.pca.components_.T * spreads @ self.pca.components_)

    def pca_mahalanobis(self, a, b):
        a, b, x = (self.pca.transform(rows)[:, :TERMS] for rows in (a, b, self.x))
        return -(cdist(a, b, "seuclidean", V=x.var(axis=0)) ** 2)

    def soft_lda(self, a, b):
        axes = PCA(0.99, svd_solver="full").fit(self.x).components_
        between = self.total - self.within
        gains, directions = linalg.eigh(axes @ between @ axes.T, axes @ self.within @ axes.T)
        matrix = axes.T @ directions[:, -TERMS:]
        return -cdist(a @ matrix, b @ matrix, "sqeuclidean", w=gains[-TERMS:] ** 0.2)

    def bayesian(self, a, b):
        def log_density(delta, covariance, kept=TERMS // 2):
            values, vectors = linalg.eigh(covariance)
            inside = delta @ vectors[:, -kept:]
            rho, residual = values[:-kept].mean(), delta @ delta - inside @ inside
            outside = -0.5 * (residual / rho + (WIDTH - kept) * np.log(2 * np.pi * rho))
            return stats.norm.logpdf(inside, scale=np.sqrt(values[-kept:])).sum() + outside

        def ratio(u, v):
            return log_density(u - v, 2 * self.within) - log_density(u - v, 2 * self.total)

        return cdist(a, b, ratio)


@pytest.fixture(scope="module")
def fitted_and_reference():
    samples = made_up_samples(80, 4, seed=3)
    settings = Settings(ridge=0, liu_p=P, directions=10, terms=TERMS)
    return fit_measures(samples, Source(), settings, lambda step: None), Reference(samples)


@pytest.mark.parametrize(
    "name",
    [
        *("euclidean", "cosine", "normalized_correlation", "liu"),
        *("whitened_cosine", "wwc", "pwc", "pca_mahalanobis", "soft_lda", "bayesian"),
    ],
)
def test_a_measure_agrees_with_its_textbook_formula(fitted_and_reference, strangers, name):
    fitted, reference = fitted_and_reference
    a, b = strangers.vectors[:24:2].astype(float), strangers.vectors[1:24:2].astype(float)
    scores = fitted.measures[name].score(*(fitted.projector.project(x, None) for x in (a, b)))
    expected = getattr(reference, name)(a, b)
    # Templates and projection vectors are held in half precision.
    np.testing.assert_allclose(
        np.exp(scores) if name == "liu" else scores, expected, atol=3e-3 * np.abs(expected).max()
    )


def elementary_distance(family, index, a, b):
    if isinstance(family, Projections):
        direction = family.directions[:, index]
        return abs(direction @ (a - b)[: len(direction)])
    if isinstance(family, Spaces):
        weights = family.weights[family.spaces[index]].astype(float)
        angular = cosine(a, b, weights)
        gap = np.sqrt(euclidean(a, b, weights) ** 2 + 0.02 * weights @ (a**2 + b**2))
        forms = {"cosine": angular, "liu": (angular - 1) / gap}
        return forms[SPACE_FORMS[family.forms[index]]]
    pick = max if family.names[index].startswith("higher") else min
    return pick(a[family.columns[index]], b[family.columns[index]])


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("name", ["optimal", "optimal_projections", "optimal_raw"])
def test_an_optimal_score_is_the_sum_of_betas_times_table_entries(model, templates, name, bare):
    measure, tables = model.measures[name], model.measures[name].tables
    terms = [(family, at) for family in measure.pool.families for at in range(len(family.names))]
    others = model.layout.bare(templates[1:7]) if bare else templates[1:7]
    for other, score in zip(others, measure.score(templates[:1], others)[0], strict=True):
        log_odds_of_different = measure.intercepts[int(not bare)]
        for row, term in enumerate(terms):
            grid = tables.starts[row] + tables.steps[row] * np.arange(tables.values.shape[1])
            table = interp1d(grid, tables.values[row], fill_value="extrapolate")
            distance = elementary_distance(*term, templates[0].astype(float), other.astype(float))
            log_odds_of_different += measure.betas[int(not bare), row] * table(distance)
        assert score == pytest.approx(-log_odds_of_different, abs=1e-3)


@pytest.mark.parametrize(
    ("u", "v", "expected"),
    [
        ((1, 0), (1, 0.2), 4.903),
        ((1, 0), (10, 0), 0.111),
        ((1, 0), (-1, 0), 0.5),
        ((0.1, 0), (-0.1, 0), 5),
    ],
)
def test_liu_gives_the_values_worked_by_hand(u, v, expected):
    score = Liu("liu", 2, None, p=2).score_pairs(np.array([u]), np.array([v]))
    assert np.exp(score[0]) == pytest.approx(expected, abs=1e-3)
