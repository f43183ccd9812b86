import numpy as np
import pytest
from scipy.special import expit

from faceodds_model.training.pairs import choose_pairs, gather
from faceodds_model.training.samples import Samples
from faceodds_model.training.tuning import best_liu_p
from tests.measures.made_up import missed


@pytest.mark.parametrize("rival", ["cosine", "liu", "optimal_projections"])
def test_the_pool_beats_each_of_its_parts_on_unseen_people(model, templates, strangers, rival):
    errors = [
        missed(model.measures[name], templates, strangers.people, rate=0.001)
        for name in ("optimal", rival)
    ]
    assert errors[0] < errors[1]


def test_a_bare_embedding_is_scored_without_the_other_faces_cues(model, templates):
    optimal, bare = model.measures["optimal"], model.layout.bare(templates)
    both_bare = optimal.score(bare[:9], bare)
    np.testing.assert_array_equal(optimal.score(bare[:9], templates), both_bare)
    assert not np.allclose(optimal.score(templates[:9], templates), both_bare)


def test_the_score_is_a_log_likelihood_ratio(model, templates, strangers):
    upper = np.triu_indices(len(templates), 1)
    same = (strangers.people[:, None] == strangers.people)[upper]
    scores = model.measures["optimal"].score(templates, templates)[upper]
    promised = expit(scores + np.log(same.mean() / (1 - same.mean())))
    doubtful = (promised > 0.1) & (promised < 0.9)
    assert same[doubtful].mean() == pytest.approx(promised[doubtful].mean(), abs=0.12)


@pytest.mark.parametrize("name", ["optimal", "optimal_projections", "optimal_raw"])
def test_an_explanation_adds_up_to_the_score(model, templates, name):
    measure = model.measures[name]
    for other in (templates[1], templates[9], model.layout.bare(templates[1])):
        explanation = measure.explain(templates[0], other)
        total = explanation.intercept + sum(term.contribution for term in explanation.terms)
        assert total == pytest.approx(measure.score(templates[:1], other[None])[0, 0], abs=1e-4)


@pytest.mark.parametrize(("noise", "powers"), [("standard_cauchy", (0.5, 1)), ("random", (2, 3))])
def test_lius_p_follows_the_tails_of_the_noise(noise, powers):
    rng = np.random.default_rng(0)
    people = np.arange(200).repeat(3)
    drawn = getattr(rng, noise)((600, 30))
    drawn = 0.2 * drawn if noise == "standard_cauchy" else 5 * (drawn - 0.5)
    rows = (rng.normal(size=(200, 30))[people] + drawn).astype(np.float32)
    chosen = choose_pairs(Samples.one_per_photo(rows, people), 5000, rng, likeness=rows)
    assert best_liu_p(gather([(rows, chosen)]), 30) in powers


def test_weights_undo_the_preference_for_hard_impostors(templates, strangers):
    rows = templates[:, :24] / np.linalg.norm(templates[:, :24], axis=1, keepdims=True)
    first, second, labels = choose_pairs(strangers, 2000, np.random.default_rng(0), likeness=rows)
    sampled = np.vecdot(rows[first], rows[second])
    everyone = (rows @ rows.T)[strangers.people[:, None] != strangers.people]
    for rate in (0.3, 0.001):
        above = labels.different & (sampled > np.quantile(everyone, 1 - rate))
        assert labels.weights[above].sum() == pytest.approx(rate, rel=0.1)


def test_copies_of_one_photo_are_never_paired(strangers):
    doubled = strangers.take(np.arange(60).repeat(2))
    first, second, _ = choose_pairs(doubled, 10_000, np.random.default_rng(0))
    assert len(first) == 4 * 60 * 59 // 2
    assert (doubled.photos[first] != doubled.photos[second]).all()
