"""What every measure promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from faceodds_model.measures.measure import SUMMARIES
from tests.measures.made_up import WIDTH, missed

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.fixture(scope="module", params=SUMMARIES)
def measure(request, model):
    return model.measures[request.param]


@pytest.fixture(scope="module")
def mixed(model, templates):
    """Faces with cues and bare embeddings, as one gallery may hold."""
    return np.vstack([templates[:20], model.layout.bare(templates[20:40])])


def test_the_order_of_two_faces_does_not_matter(measure, mixed):
    scores = measure.score(mixed, mixed)
    np.testing.assert_allclose(scores, scores.T, **CLOSE)


def test_pairs_score_as_the_matrix_does(measure, mixed):
    first, second = np.indices((len(mixed), len(mixed))).reshape(2, -1)
    paired = measure.score_pairs(mixed[first], mixed[second])
    np.testing.assert_allclose(paired, measure.score(mixed, mixed).ravel(), **CLOSE)


def test_a_score_depends_on_neither_the_other_rows_nor_their_precision(measure, mixed):
    many = np.tile(mixed, (60, 1)).astype(np.float16)
    expected = np.tile(measure.score(mixed[:1], mixed), 60)
    np.testing.assert_array_equal(measure.score(mixed[:1], many), expected)


def test_no_faces_give_no_scores(measure, mixed):
    assert measure.score(mixed[:2], mixed[:0]).shape == (2, 0)
    assert measure.score(mixed[:0], mixed).shape == (0, len(mixed))
    assert measure.score_pairs(mixed[:0], mixed[:0]).shape == (0,)


def test_higher_means_more_alike_for_people_it_has_not_seen(measure, templates, strangers):
    assert missed(measure, templates, strangers.people, rate=0.1) < 0.6


def test_a_face_is_more_like_itself_than_like_any_stranger(measure, templates):
    one_each = templates[::3]
    assert (measure.score(one_each, one_each).argmax(axis=1) == np.arange(len(one_each))).all()


@given(
    features=arrays(
        np.float32, (3, WIDTH), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)
    ),
    cues=arrays(np.float32, (3, 2), elements=st.floats(width=32)),
)
def test_scores_are_finite_for_any_finite_features(model, features, cues):
    features[0] = model.projector.mean
    odd = model.project(features, cues)
    for measure in model.measures.values():
        assert np.isfinite(measure.score(odd, odd)).all(), measure.name
