"""The shipped `sface` model on ORL, whose one camera makes strangers look alike."""

import numpy as np
import pytest

from faceodds_model.decision import is_someone_else
from faceodds_model.evaluation.faces import Scored
from faceodds_model.evaluation.open_set import identify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.evaluation.promise import widened
from faceodds_model.measures.measure import SUMMARIES
from tests.decision.asking import as_embeddings, compare, identify


@pytest.fixture(scope="module")
def pairs(orl_faces):
    """Two photos each of the people who have two: (people, 2, T)."""
    albums = [orl_faces.mirrored[orl_faces.people == one] for one in np.unique(orl_faces.people)]
    return np.array([album[:2] for album in albums if len(album) > 1])


@pytest.mark.parametrize("measure", SUMMARIES)
def test_strangers_go_unnamed_and_the_enrolled_are_found(sface, orl_faces, measure):
    scored = Scored(sface, measure, orl_faces)
    for size in (3, 20):
        result = identify_decisions(scored, size, 1, np.random.default_rng(0))
        assert result.strangers_named.value <= 0.002
        assert result.missed.value <= (0.015 if measure == "optimal" else 0.2)
    lax = scored.recalibrated(widened(sface, {measure: 0.6}))
    assert identify_decisions(lax, 20, 1, np.random.default_rng(0)).strangers_named.value > 0.002


@pytest.mark.parametrize("measure", ["optimal", "cosine", "liu"])
@pytest.mark.parametrize("bare", [False, True])
def test_compare_keeps_its_promise_with_no_gallery_to_go_by(sface, orl_faces, measure, bare):
    faces = as_embeddings(sface, orl_faces) if bare else orl_faces
    decisions = compare_decisions(Scored(sface, measure, faces))
    assert decisions.accepted.value <= 2e-4
    assert decisions.missed.value <= 0.02


@pytest.mark.parametrize("measure", SUMMARIES)
def test_a_photo_matches_itself_under_every_measure(sface, pairs, measure):
    assert all(compare(sface, face, face, measure=measure).matches[0] for face in pairs[:, 0])


@pytest.mark.parametrize("labels", [2, 40])
@pytest.mark.parametrize("others", [0, 1, 10])
def test_one_person_under_several_labels_is_still_found(sface, pairs, labels, others):
    gallery = np.vstack([[pairs[0, 0]] * labels, pairs[1 : 1 + others, 0]])
    found = identify(sface, pairs[0, 1], gallery)
    assert found.matches[0]
    assert found.probabilities[:labels] == pytest.approx(1 / labels, rel=0.01)
    assert not any(identify(sface, stranger, gallery).matches[0] for stranger in pairs[11:, 0])


def test_a_wrong_face_under_a_label_does_not_hide_the_right_one(sface, pairs):
    found = [identify(sface, probe, pairs[:6, 0], [0] * 6).matches[0] for probe in pairs[:6, 1]]
    assert sum(found) >= 5


def test_rates_beyond_what_was_measured_are_marked(sface, pairs):
    found = identify(sface, pairs[0, 0], pairs[:, 0])
    assert found.extrapolated.tolist() == [True] + [False] * (len(pairs) - 1)


def test_two_faces_turned_away_need_a_higher_score_than_one(sface, pairs):
    yaw = sface.layout.flag + 1 + sface.layout.cue_names.index("yaw")
    turned = pairs[0].copy()
    turned[:, yaw] = 6
    facing, one, both = (
        compare(sface, *sides, measure="cosine").false_match_rates[0]
        for sides in (pairs[0], (pairs[0, 0], turned[1]), turned)
    )
    assert facing <= one < both / 100


def test_enrollment_knows_somebody_elses_face_from_a_persons_own(sface, pairs):
    refused = np.array(
        [[is_someone_else(sface, probe, own[None]) for own in pairs[:, 0]] for probe in pairs[:, 1]]
    )
    assert not refused.diagonal().any()
    assert refused[~np.eye(len(pairs), dtype=bool)].mean() > 0.95
