"""Real faces that share a trait, in styles that training never drew, under every measure."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.look_alikes import REPEATS, joined
from benchmarks.other_styles import OTHER_STYLES
from faceodds.datasets.alterations import ALTERATIONS, COVERINGS
from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import LabelledPhoto
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.modelling.evaluate import faces_of
from faceodds_model.evaluation.faces import Scored, pair_masks
from faceodds_model.evaluation.groups import as_minority
from faceodds_model.evaluation.open_set import identify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.measures.measure import SUMMARIES
from faceodds_model.model import SHIPPED_MODELS, Model, shipped_folder
from faceodds_model.normalisation import z_scores
from faceodds_model.traits import NO_TERMS
from tests.decision.asking import as_embeddings, compare
from tests.released.fixtures import FOLDER

MOST_NAMED = 0.002
WEARERS = 20


def blind_to_traits(model):
    calibration = {name: replace(one, traits=NO_TERMS) for name, one in model.calibration.items()}
    return replace(model, calibration=calibration)


def named_as_minority(model, measure, group, others, size, few):
    mixed = joined(group, others)
    scored = Scored(model, measure, as_minority(mixed, np.arange(len(mixed)) < len(group)))
    found = identify_decisions(scored, size, 1, np.random.default_rng(0), minority=few)
    return found.strangers_named.value


@pytest.fixture(scope="module")
def covered(orl, sface_pipeline):
    photos = [LabelledPhoto(who, one) for who in list(orl)[:WEARERS] for one in orl[who][:3]]
    return {
        style: embed_photos(photos, sface_pipeline, None, alteration=OTHER_STYLES[style])
        for style in ("sunglasses", "mask")
    }


@pytest.fixture(scope="module")
def uncovered(orl, orl_faces):
    wearers = [sorted(orl).index(who) for who in list(orl)[:WEARERS]]
    return orl_faces.take(~np.isin(orl_faces.people, wearers))


@pytest.mark.parametrize("measure", SUMMARIES)
def test_two_in_sunglasses_draw_no_strangers_who_wear_them(sface, covered, uncovered, measure):
    group = faces_of(covered["sunglasses"], sface)
    assert named_as_minority(sface, measure, group, uncovered, 6, 2) <= MOST_NAMED
    strangers = pair_masks(group)[1]
    scores = Scored(sface, measure, group).compared
    seeing, blind = (
        np.median(
            z_scores(one.calibration[measure], scores, group.mirrored[:, None], group.mirrored)[
                strangers
            ]
        )
        for one in (sface, blind_to_traits(sface))
    )
    assert seeing < 1 < blind


@pytest.mark.parametrize("style", ["sunglasses", "mask"])
def test_it_holds_for_bare_embeddings_too(sface, covered, uncovered, style):
    group, others = (
        as_embeddings(sface, one) for one in (faces_of(covered[style], sface), uncovered)
    )
    assert named_as_minority(sface, "optimal", group, others, 6, 2) <= MOST_NAMED


@pytest.mark.parametrize("style", ["sunglasses", "mask"])
def test_a_covered_probe_is_still_known_by_an_uncovered_photo(
    sface, covered, orl, orl_faces, style
):
    probes = faces_of(covered[style], sface)
    rows = np.cumsum([0, *(len(orl[who]) for who in sorted(orl))])
    first = orl_faces.mirrored[[rows[sorted(orl).index(who)] for who in covered[style].labels]]
    matched = [
        compare(sface, probes.mirrored[row], first[probes.people[row]]).matches[0]
        for row in range(len(probes))
        if row % 3
    ]
    assert np.mean(matched) > 0.8


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_a_shipped_model_knows_its_traits_by_the_names_that_training_uses(name):
    known = set(Model.load(shipped_folder(name)).layout.trait_names)
    assert {"children", "babies", *COVERINGS} <= known <= {"children", "babies", *ALTERATIONS}


def test_a_model_of_the_last_release_gains_its_encoders_traits(sface, covered, tmp_path):
    shutil.unpack_archive(FOLDER / "own-sface.zip", tmp_path)
    older = Model.load(tmp_path)
    assert older.layout.trait_names == sface.layout.trait_names
    faces = faces_of(covered["sunglasses"], older).mirrored
    for calibration in older.calibration.values():
        assert np.median(calibration.traits.moments(faces, faces[::-1])[0]) > 0.3
    older.save(tmp_path / "again")
    assert Model.load(tmp_path / "again").fingerprint == older.fingerprint


@pytest.mark.data
@pytest.mark.parametrize("name", SHIPPED_MODELS)
@pytest.mark.parametrize(("group", "size", "few"), [("0-2", 5, 1), ("4-12", 6, 2)])
def test_babies_and_children_draw_no_others(name, group, size, few, orl, request):
    if (name, group) == ("mbf", "4-12"):
        request.applymarker(pytest.mark.xfail(reason="Not kept: see docs/reference/accuracy.md."))
    if "FACEODDS_TEST_DATA" not in os.environ:
        pytest.skip("FACEODDS_TEST_DATA does not name a folder that holds utkface/")
    paths = sorted(Path(os.environ["FACEODDS_TEST_DATA"], "utkface", group).iterdir())
    photos = [LabelledPhoto(one.stem, one) for one in paths if int(one.stem) not in REPEATS[group]]
    weights_dir = request.getfixturevalue("all_weights_dir" if name == "mbf" else "weights_dir")
    model, pipeline = Model.load(shipped_folder(name)), load_pipeline(name, weights_dir=weights_dir)
    grown = [LabelledPhoto(who, its[0]) for who, its in orl.items()]
    young, adults = (faces_of(embed_photos(one, pipeline, None), model) for one in (photos, grown))
    for measure in SUMMARIES:
        # The whitened cosines are a little over for children, as docs/reference/accuracy.md says.
        most = 0.003 if measure in ("whitened_cosine", "pwc", "wwc") else MOST_NAMED
        assert named_as_minority(model, measure, young, adults, size, few) <= most, measure
    assert compare_decisions(Scored(model, "optimal", young)).accepted.value <= 3e-4
    blind = blind_to_traits(model)
    assert named_as_minority(blind, "optimal", young, adults, size, few) > MOST_NAMED
