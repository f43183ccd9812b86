"""The rates and probabilities come true, on made-up people that the model never saw."""

from dataclasses import replace

import numpy as np
import pytest

from faceodds_model.errors import ModelError
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.open_set import identify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.evaluation.promise import BrokenPromiseError, widened, widenings_needed
from faceodds_model.measures.measure import SUMMARIES
from faceodds_model.training.calibration import fit_calibration
from faceodds_model.training.recalibration import refit_calibration
from faceodds_model.training.samples import Samples
from tests.decision.asking import new_faces
from tests.measures.made_up import made_up_samples


def searched(model, faces, size, measure="optimal", faces_each=1):
    scored = Scored(model, measure, faces)
    return identify_decisions(scored, size, faces_each, np.random.default_rng(0))


def named_at(result, promised):
    return next(one.observed.value for one in result.promises if one.promised == promised)


def look_alikes(model, people, seed):
    """People who all share something that training never saw shared."""
    samples = made_up_samples(people, 2, seed)
    shared = made_up_samples(1, 1, seed=99).vectors - 3
    return Faces.of_templates(model.project(samples.vectors + shared, samples.cues), samples.people)


@pytest.mark.parametrize("measure", SUMMARIES)
def test_strangers_are_named_no_more_often_than_promised(made_up, measure):
    faces = new_faces(made_up, 400, 1, seed=7)
    result = searched(made_up, faces, 200, measure)
    assert named_at(result, 0.1) < 0.15
    assert named_at(result, 0.01) < 0.02
    # The others are bounded, so in these few dimensions their tails are far lighter than assumed.
    assert named_at(result, 0.1) > 0.01 or measure != "optimal"


@pytest.mark.parametrize("size", [3, 20])
@pytest.mark.parametrize("bare", [False, True])
def test_the_promise_holds_in_small_galleries_and_for_embeddings(made_up, size, bare):
    result = searched(made_up, new_faces(made_up, 200, 1, seed=8, bare=bare), size)
    assert 0 < named_at(result, 0.01) < 0.01


def test_a_gallery_of_look_alikes_is_adapted_to(made_up):
    faces = look_alikes(made_up, 200, seed=9)
    scored = Scored(made_up, "cosine", faces)
    assert np.median(scored.calibration.z_score(scored.compared)) > 1
    assert named_at(searched(made_up, faces, 100, "cosine"), 0.01) < 0.02


def test_fifty_faces_attract_no_more_strangers_than_one_and_are_found_more_often(made_up):
    enrolled, others = new_faces(made_up, 12, 52, seed=10), new_faces(made_up, 60, 1, seed=11)
    faces = Faces.of_templates(
        np.vstack([enrolled.plain, others.plain]), np.append(enrolled.people, others.people + 12)
    )
    faces = replace(faces, references=faces.people < 12)
    one, fifty = (searched(made_up, faces, 10, faces_each=each) for each in (1, 50))
    assert named_at(fifty, 0.1) < 0.1
    assert named_at(fifty, 0.01) <= named_at(one, 0.01)
    assert fifty.missed.value < one.missed.value


def test_probabilities_match_the_share_that_were_right(made_up):
    bins = searched(made_up, new_faces(made_up, 400, 2, seed=12), 200).reliability
    gaps = [abs(one.probability - one.observed) for one in bins]
    assert len(bins) > 6
    assert np.average(gaps, weights=[one.searches for one in bins]) < 0.06


def test_refitting_brings_a_new_populations_rates_back(made_up):
    own, others = look_alikes(made_up, 100, seed=13), look_alikes(made_up, 200, seed=14)
    samples = Samples.one_per_photo(own.plain, own.people)
    refitted = refit_calibration(made_up, samples, np.random.default_rng(0))
    scored = Scored(refitted, "cosine", others)
    middle = np.median(scored.calibration.z_score(scored.compared))
    assert scored.calibration.prior.mean == pytest.approx(middle, abs=0.3)
    assert middle > 1
    assert compare_decisions(Scored(refitted, "optimal", others)).accepted.value < 2e-4


def test_a_tail_that_is_too_narrow_is_widened_until_the_promise_holds(made_up):
    faces, lax = new_faces(made_up, 200, 1, seed=17), widened(made_up, {"optimal": 0.75})
    factors = widenings_needed(lax, faces, seed=0)
    assert factors["optimal"] > 1 == factors["cosine"]
    assert searched(widened(lax, factors), faces, 100).strangers_named.value <= 0.002


def test_one_person_under_two_labels_breaks_the_promise_and_is_named(made_up):
    faces = new_faces(made_up, 30, 1, seed=18)
    faces.mirrored[21] = faces.mirrored[4]
    with pytest.raises(BrokenPromiseError) as raised:
        widenings_needed(made_up, faces, seed=0)
    assert raised.value.closest == (4, 21)


def test_the_fewest_people_still_give_a_cautious_calibration(made_up):
    few = new_faces(made_up, 5, 2, seed=15)
    samples, rng = Samples.one_per_photo(few.plain, few.people), np.random.default_rng(0)
    calibration = fit_calibration(made_up.measures, made_up.layout, samples, (), {}, rng)
    result = searched(replace(made_up, calibration=calibration), new_faces(made_up, 200, 1, 16), 20)
    assert named_at(result, 0.01) < 0.01
    with pytest.raises(ModelError, match="at least 5 people"):
        fit_calibration(
            made_up.measures, made_up.layout, samples.take(samples.people < 4), (), {}, rng
        )
