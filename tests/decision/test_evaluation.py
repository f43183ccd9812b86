"""The protocols, against slow and plain ways of working out the same things."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from faceodds_model import normalisation
from faceodds_model.decision import Cohort
from faceodds_model.evaluation.faces import Faces, Scored, pair_masks
from faceodds_model.evaluation.galleries import draw_galleries, search
from faceodds_model.evaluation.open_set import identify_decisions, verify_decisions
from faceodds_model.evaluation.pairs import compare_decisions, tradeoff
from faceodds_model.evaluation.ranks import closed_set_ranks
from faceodds_model.evaluation.rates import fold_accuracies, share_of, thresholds_at
from tests.decision.asking import compare, identify, new_faces


def test_independent_trials_get_wilsons_interval():
    share = share_of(np.arange(200) < 13, 1, np.arange(200))
    assert (share.value, share.trials) == (0.065, 200)
    wilson = binomtest(13, 200).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(tuple(wilson), abs=1e-4)


def test_repeating_each_persons_trial_does_not_narrow_the_interval():
    events, people = np.arange(200) < 13, np.arange(200)
    once, often = share_of(events, 1, people), share_of(events * 30, 30, people)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_no_trials_give_no_share():
    assert share_of([], 1, np.empty(0, int)) is None


def test_a_threshold_never_lets_more_through_than_asked_even_with_ties():
    strangers = np.array([0.0, 1, 2, 2, 2, 3, 3, 4, 5, 6])
    rates = np.array([0, 0.1, 0.4, 0.5, 0.7])
    passed = (strangers > thresholds_at(strangers, rates)[:, None]).mean(axis=1)
    assert passed.tolist() == [0, 0.1, 0.3, 0.5, 0.5]


def test_misses_at_fixed_rates_agree_with_scikit_learn(made_up):
    faces = new_faces(made_up, 60, 3, seed=1)
    scores = Scored(made_up, "cosine", faces).compared
    upper = np.triu_indices(len(faces), 1)
    same = (faces.people[:, None] == faces.people)[upper]
    false, true, _ = roc_curve(same, scores[upper], drop_intermediate=False)
    fixed = tradeoff(scores, faces).fixed
    assert [at.false_match_rate for at in fixed] == [1e-2, 1e-3, 1e-4]
    for at in fixed:
        assert at.missed.value == pytest.approx(1 - true[false <= at.false_match_rate].max())


def test_a_fold_is_judged_at_the_other_folds_threshold_and_a_missing_face_is_an_error():
    scores = np.array([0, 2, 0, 2, 5, 7, np.nan, np.nan])
    same, folds = np.array([0, 1] * 4, bool), np.repeat([0, 1, 2, 3], 2)
    assert fold_accuracies(scores, same, folds).tolist() == [1, 1, 0.5, 0]


def test_probes_and_references_can_be_different_photos():
    faces = Faces.of_templates(np.zeros((4, 1), np.float32), np.array([0, 0, 1, 1]))
    assert [mask.sum() for mask in pair_masks(faces)] == [2, 4]
    first = np.array([True, False, True, False])
    split = replace(faces, references=~first, probes=first)
    assert [mask.sum() for mask in pair_masks(split)] == [2, 2]


@pytest.mark.parametrize("faces_each", [1, 3])
def test_a_simulated_search_gives_the_services_own_numbers(made_up, faces_each):
    faces = new_faces(made_up, 20, 4, seed=2)
    scored = Scored(made_up, "optimal", faces)
    (gallery,) = draw_galleries(faces, 12, faces_each, 1, np.random.default_rng(0))
    found = search(scored, gallery, mirror=False)
    enrolled = faces.take(gallery.rows)
    cohort = Cohort(made_up, enrolled.mirrored[gallery.cohort], enrolled.people[gallery.cohort])
    rates = normalisation.comparison_rates(scored.calibration, found.normalised)
    rates = normalisation.search_rates(rates, 12)
    assert not set(gallery.probes) & set(gallery.rows)
    for at, probe in enumerate(faces.plain[gallery.probes]):
        served = identify(made_up, probe, enrolled.mirrored, enrolled.people, cohort=cohort)
        first = found.scores[at].argmax()
        assert served.people[0] == enrolled.people[gallery.starts[first]]
        assert served.false_match_rates[0] == pytest.approx(rates[at, first], rel=1e-3)


def test_simulated_compares_are_the_services_own(made_up):
    faces = new_faces(made_up, 150, 2, seed=3)
    matched = [compare(made_up, *pair).matches[0] for pair in faces.mirrored.reshape(150, 2, -1)]
    missed = compare_decisions(Scored(made_up, "optimal", faces)).missed.value
    assert 0 < missed < 1
    assert missed == pytest.approx(1 - np.mean(matched))


def test_photos_without_a_face_are_errors_in_every_protocol(sface, orl_faces):
    found = orl_faces.people % 2 == 0
    faces = replace(orl_faces, found=found, usable=found, enrollable=found)
    scored, rng = Scored(sface, "optimal", faces), np.random.default_rng(0)
    misses = [
        tradeoff(scored.compared, faces).fixed[0].missed.value,
        compare_decisions(scored).missed.value,
        1 - closed_set_ranks(scored, rng).first.value,
        identify_decisions(scored, 20, 1, rng).missed.value,
        verify_decisions(scored, 20, rng).missed.value,
    ]
    assert misses == pytest.approx([1 - found.mean()] * 5, abs=0.08)


def test_a_gallery_in_which_every_enrollment_is_refused_misses_everybody(made_up):
    faces = new_faces(made_up, 6, 2, seed=4)
    faces = replace(faces, enrollable=~faces.found)
    result = identify_decisions(Scored(made_up, "optimal", faces), 3, 1, np.random.default_rng(0))
    assert (result.missed.value, result.strangers_named.value) == (1, 0)
