"""Which stores take `mbf`. `tests/service/test_stronger_model.py` has whole services."""

import shutil

import pytest

from faceodds.archive.leave_fallback import model_to_serve
from faceodds.engine.fallback import hold_for_embedding
from faceodds.engine.kept_weights import make_weights_folder, obtain_weights, weights_folder
from faceodds.engine.models import note_choice, stronger_models
from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import MBF, YUNET
from faceodds.video.local_model import load_local_model
from tests.support.jobs import enroll, face_in


@pytest.fixture
def settings(sqlite_settings):
    return sqlite_settings


def given(settings, folder):
    return settings.model_copy(update={"weights_dir": folder})


def test_a_new_store_takes_sface_unless_it_is_given_the_file(
    settings, database, weights_dir, all_weights_dir
):
    assert model_to_serve(given(settings, weights_dir), database).reference == "sface"
    assert model_to_serve(given(settings, all_weights_dir), database).reference == "mbf"
    assert model_to_serve(settings, database).reference == "mbf"


def test_a_store_with_a_face_stays(
    settings, database, sface, sface_pipeline, portraits, all_weights_dir
):
    enroll(database, sface, {"Ada": [face_in(sface_pipeline, portraits[0][0])]})
    assert model_to_serve(given(settings, all_weights_dir), database).reference == "sface"


@pytest.mark.parametrize("asked_for", [None, "sface"])
def test_a_store_that_gave_an_embedding_stays(
    settings, database, sface, all_weights_dir, asked_for
):
    note_choice(database, settings.model_copy(update={"model": asked_for}))
    hold_for_embedding(database, sface)
    assert model_to_serve(given(settings, all_weights_dir), database).reference == "sface"


@pytest.mark.thorough
def test_the_fallback_moves_no_further_than_sface(
    settings, database, builtin, builtin_faces, all_weights_dir
):
    enroll(database, builtin, {"Ada": builtin_faces[0][:1]})
    assert model_to_serve(given(settings, all_weights_dir), database).reference == "sface"


def test_a_damaged_file_is_reported_and_not_passed_over(settings, database, weights_dir):
    obtain_weights(given(settings, weights_dir))
    (settings.kept_weights / MBF.filename).write_text("<html>")
    with pytest.raises(SetupError, match="is not the published file"):
        model_to_serve(settings, database)


@pytest.mark.parametrize("find", [obtain_weights, weights_folder])
def test_a_folder_need_hold_only_what_the_store_lacks(settings, weights_dir, mbf_file, find):
    make_weights_folder(settings)
    shutil.copy(weights_dir / YUNET.filename, settings.kept_weights)
    folder = find(given(settings, mbf_file.parent), "mbf")
    assert (YUNET.is_in(folder), MBF.is_in(folder)) == (True, True)


def test_a_camera_without_the_file_follows_faces_with_sface(settings, weights_dir):
    model, _ = load_local_model(given(settings, weights_dir), "mbf-0123456789abcdef", pytest.fail)
    assert model.name == "sface"


def test_mbf_is_offered_in_place_of_the_weaker_shipped_models(sface, builtin, retrained):
    offers = [stronger_models(source) for source in (sface, builtin, retrained)]
    assert offers == [["mbf"], ["mbf"], []]
