"""What a ranking promises for any faces, under every measure."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceodds_model.calibration import Curve, DecisionRule
from faceodds_model.decision import default_false_match_rate, pair_rates
from faceodds_model.measures.measure import SUMMARIES
from faceodds_model.model import Model
from tests.decision.asking import cohort_of, compare, identify, new_faces


@pytest.fixture(scope="module")
def faces(made_up):
    return new_faces(made_up, 60, 3, seed=5)


@pytest.mark.parametrize(
    ("people", "rate"), [(1, 1e-4), (3, 3e-4), (10, 1e-3), (11, 1e-3), (10**7, 1e-3)]
)
def test_the_default_is_one_in_ten_thousand_a_person_and_one_in_a_thousand_a_search(people, rate):
    assert default_false_match_rate(people) == pytest.approx(rate)


@pytest.mark.parametrize("measure", SUMMARIES)
@pytest.mark.parametrize("bare", [False, True])
def test_each_person_comes_once_and_every_number_falls_with_the_score(made_up, measure, bare):
    faces = new_faces(made_up, 40, 3, seed=3, bare=bare)
    found = identify(made_up, faces.plain[0], faces.plain[1:], faces.people[1:], measure=measure)
    assert sorted(found.people) == list(range(40))
    assert (faces.people[1:][found.rows] == found.people).all()
    assert (np.diff(found.scores) <= 0).all()
    assert (np.diff(found.probabilities) <= 0).all()
    assert (np.diff(found.false_match_rates) >= 0).all()
    assert ((found.false_match_rates > 0) & (found.false_match_rates <= 1)).all()
    assert found.probabilities.min() >= 0
    assert found.probabilities.sum() <= 1 + 1e-12


@pytest.mark.parametrize("measure", SUMMARIES)
def test_somebody_with_one_face_gets_the_measures_own_score(made_up, faces, measure):
    found = identify(made_up, faces.plain[0], faces.plain[1:4], [7, 7, 9], measure=measure)
    own = made_up.measures[measure].score_pairs(faces.plain[:1], faces.plain[3:4])
    assert found.scores[found.people == 9] == pytest.approx(own, rel=1e-5, abs=1e-5)


@given(seed=st.integers(0, 1000), limit=st.integers(1, 70), rate=st.floats(1e-9, 1))
def test_row_order_limit_and_the_callers_rate_change_nobodys_numbers(
    made_up, faces, seed, limit, rate
):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(faces))
    probe, rows = faces.plain[rows[0]], rows[1:]
    gallery = faces.take(np.sort(rows))
    whole = identify(made_up, probe, gallery.plain, gallery.people)
    options = {"limit": limit, "max_false_match_rate": rate}
    options["cohort"] = cohort_of(made_up, gallery.plain, gallery.people)
    cut = identify(made_up, probe, faces.plain[rows], faces.people[rows], **options)
    assert cut.people.tolist() == whole.people[:limit].tolist()
    assert cut.false_match_rates == pytest.approx(whole.false_match_rates[:limit], rel=1e-4)
    assert cut.probabilities == pytest.approx(whole.probabilities[:limit], rel=1e-4)
    assert cut.matches[0] == (cut.false_match_rates[0] <= rate)


def test_a_shortlist_gives_its_people_the_rates_of_the_whole_gallery(made_up, faces):
    probe, gallery = faces.plain[0], faces.take(np.arange(1, len(faces)))
    whole = identify(made_up, probe, gallery.plain, gallery.people)
    short = gallery.take(np.isin(gallery.people, whole.people[:5]))
    cohort = cohort_of(made_up, gallery.plain, gallery.people)
    found = identify(made_up, probe, short.plain, short.people, gallery_people=60, cohort=cohort)
    assert found.false_match_rates == pytest.approx(whole.false_match_rates[:5], rel=1e-4)


def test_the_same_score_means_less_in_a_larger_gallery(made_up, faces):
    one, many = (compare(made_up, *faces.plain[:2], gallery_people=n) for n in (1, 1000))
    rate, odds = one.false_match_rates[0], one.probabilities[0] / (1 - one.probabilities[0])
    assert many.false_match_rates[0] == pytest.approx(1 - (1 - rate) ** 1000)
    assert many.probabilities[0] == pytest.approx(odds / (odds + 1000))


@pytest.mark.parametrize("measure", SUMMARIES)
def test_compare_is_the_same_either_way_round(made_up, faces, measure):
    a, b = faces.plain[0], made_up.layout.bare(faces.plain[1])
    there, back = compare(made_up, a, b, measure=measure), compare(made_up, b, a, measure=measure)
    assert there.false_match_rates == pytest.approx(back.false_match_rates, rel=1e-4)


def test_an_empty_gallery_matches_nobody(made_up, faces):
    found = identify(made_up, faces.plain[0], faces.plain[:0])
    assert (len(found.people), len(found.matches)) == (0, 0)


def test_copies_of_a_face_change_nothing(made_up, faces):
    once = identify(made_up, faces.plain[0], faces.plain[[1]])
    often = identify(made_up, faces.plain[0], faces.plain[[1] * 50], [0] * 50)
    assert often.scores == pytest.approx(once.scores, abs=1e-4)
    assert often.false_match_rates == pytest.approx(once.false_match_rates, rel=1e-3)


def test_a_pairs_rate_is_the_higher_of_verifying_it_each_way(made_up, faces):
    cohort = cohort_of(made_up, faces.plain, faces.people)
    first, second = faces.plain[0:30], faces.plain[1:31]
    expected = [
        max(compare(made_up, *way, cohort=cohort).false_match_rates[0] for way in ((a, b), (b, a)))
        for a, b in zip(first, second, strict=True)
    ]
    assert pair_rates(made_up, "optimal", first, second, cohort) == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("measure", SUMMARIES)
def test_one_bare_embedding_in_a_gallery_changes_nobody_elses_rate(made_up, faces, measure):
    gallery, stranger = faces.plain[1:30:3], faces.plain[-1:]
    found = [
        identify(made_up, faces.plain[0], np.vstack([gallery, one]), measure=measure)
        for one in (stranger, made_up.layout.bare(stranger))
    ]
    assert found[1].false_match_rates[0] == pytest.approx(found[0].false_match_rates[0], rel=0.2)


@pytest.mark.parametrize("number", vars(DecisionRule()))
def test_the_rules_numbers_are_stored_with_the_model(made_up, number, tmp_path):
    rule = DecisionRule(**{number: 9.0})
    calibration = {name: replace(one, rule=rule) for name, one in made_up.calibration.items()}
    replace(made_up, calibration=calibration).save(tmp_path)
    stored = Model.load(tmp_path)
    assert stored.calibration["optimal"].rule == rule
    assert stored.fingerprint != made_up.fingerprint


def test_a_curve_runs_on_past_both_ends_and_can_be_undone():
    curve = Curve(np.array([0.0, 1, 2]), np.array([0.0, 2, 3]))
    assert curve([-2, 0.5, 12]) == pytest.approx([-4, 1, 13])
    assert curve.inverse([-4, 1, 13]) == pytest.approx([-2, 0.5, 12])


@pytest.mark.parametrize("x", [[0.0], [1.0, 0], [0, np.nan]])
def test_a_damaged_curve_is_refused(x):
    with pytest.raises(ValueError, match="calibration curve"):
        Curve(np.array(x), np.zeros(len(x)))
