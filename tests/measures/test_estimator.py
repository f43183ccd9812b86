import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs

from faceodds_model.errors import ModelError
from faceodds_model.estimator import Matcher
from tests.measures.made_up import made_up_samples

QUICK = {"directions": 20, "terms": 5}


def blobs(classes, rows_each, seed=0, width=12):
    rows, labels = make_blobs([rows_each] * classes, width, shuffle=False, random_state=seed)
    return rows, [f"class {label}" for label in labels]


@pytest.fixture(scope="module")
def matcher():
    return Matcher(**QUICK).fit(*blobs(30, 4))


def test_it_ranks_and_scores_classes_that_it_was_not_fitted_on(matcher):
    rows, _ = blobs(20, 2, seed=1)
    probes, gallery = rows[::2], rows[1::2]
    assert matcher.rank(probes, gallery)[:, 0].tolist() == list(range(20))
    strangers = matcher.pair_score(probes, np.roll(gallery, 1, axis=0))
    assert matcher.pair_score(probes, gallery).min() > strangers.max()


def test_a_clone_with_the_same_seed_learns_the_same_model(matcher):
    assert clone(matcher).fit(*blobs(30, 4)).model_.fingerprint == matcher.model_.fingerprint
    other = clone(matcher).set_params(seed=1).fit(*blobs(30, 4))
    assert other.model_.fingerprint != matcher.model_.fingerprint


@pytest.mark.parametrize(("scale", "preset"), [(1e-4, "default"), (1e5, "paper")])
def test_the_least_data_in_any_units_gives_a_working_model(scale, preset):
    rows, labels = blobs(15, 2, width=50)
    fitted = Matcher(preset=preset, **QUICK).fit(rows * scale, labels)
    assert fitted.rank(rows[::2] * scale, rows[1::2] * scale)[:, 0].tolist() == list(range(15))


def test_an_encoder_that_gives_unit_vectors_may_be_sent_them():
    samples = made_up_samples(15, 2, seed=0)
    rows = samples.vectors / np.linalg.norm(samples.vectors, axis=1, keepdims=True)
    model = Matcher(**QUICK).fit(rows, samples.people).model_
    model.check_features(rows)
    with pytest.raises(ModelError, match="larger"):
        model.check_features(samples.vectors)


@pytest.mark.parametrize(
    ("rows", "labels", "options", "cause"),
    [
        (*blobs(9, 5), {}, r"at least 15 people.*there are 9: add 6 more"),
        (*blobs(40, 1), {}, "there are 0"),
        (np.ones((40, 5)), np.arange(40) // 2, {}, "same features"),
        (np.eye(20).repeat(2, axis=0), np.arange(40) // 2, {}, "photos that differ"),
        (np.full((40, 5), np.nan), np.arange(40) // 2, {}, "finite"),
        ([[1, 2], [3]], [0, 1], {}, "one length"),
        (np.ones((40, 5)), [1, 2], {}, "40 labels"),
        (*blobs(20, 2), {"measure": "telepathy"}, "No measure"),
        (*blobs(20, 2), {"held_out": 1}, "between 0 and 1"),
        (*blobs(20, 2), {"spaces": {"a": slice(12), "b": slice(12, 20)}}, "space 'b'"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(rows, labels, options, cause):
    with pytest.raises(ModelError, match=cause):
        Matcher(**options).fit(rows, labels)


def test_scoring_says_what_is_wrong(matcher):
    with pytest.raises(ModelError, match="not fitted"):
        Matcher().rank(np.ones((1, 12)), np.ones((1, 12)))
    with pytest.raises(ModelError, match="12 numbers, not 3"):
        matcher.rank(np.ones((1, 3)), np.ones((1, 12)))
    with pytest.raises(ModelError, match="as many rows"):
        matcher.pair_score(np.ones((1, 12)), np.ones((2, 12)))


def test_a_blank_feature_space_is_given_no_weight():
    rows, labels = blobs(20, 2)
    spaces = {"shape": slice(12), "colour": slice(12, 15)}
    fitted = Matcher(spaces=spaces, **QUICK).fit(np.pad(rows, ((0, 0), (0, 3))), labels)
    grey, tinted = (np.pad(rows, ((0, 0), (0, 3)), constant_values=tint) for tint in (0, 5))
    np.testing.assert_allclose(fitted.transform(tinted), fitted.transform(grey), atol=0.01)
