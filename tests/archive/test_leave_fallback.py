"""Which stores leave `builtin` at a start. `tests/service/test_fallback.py` has whole services."""

from contextlib import closing
from dataclasses import replace

import pytest

from faceodds.archive.backup import back_up
from faceodds.archive.leave_fallback import model_to_serve
from faceodds.archive.reencode import reencode
from faceodds.archive.restore import restore
from faceodds.engine.fallback import fallback_of, hold_for_embedding
from faceodds.engine.kept_weights import lacking_weights, weights_folder
from faceodds.engine.models import adopt_model, note_choice
from faceodds.errors import ConflictError
from faceodds.store.database import open_database
from faceodds.store.people import person_labelled
from faceodds.store.state import read_state
from tests.support.churn import contents_of
from tests.support.jobs import command, enroll, unwatched


@pytest.fixture
def settings(sqlite_settings, weights_dir):
    return sqlite_settings.model_copy(update={"weights_dir": weights_dir})


@pytest.fixture
def fell_back(database, builtin, builtin_faces):
    enroll(database, builtin, {"Ada": builtin_faces[0][:1]})
    return database


def test_one_face_that_cannot_move_holds_all_and_is_named(
    fell_back, settings, builtin, builtin_faces, caplog
):
    enroll(fell_back, builtin, {"Bob": [replace(builtin_faces[1][0], crop=None)]})
    before = contents_of(fell_back)
    assert model_to_serve(settings, fell_back).reference == "builtin"
    assert contents_of(fell_back) == before
    with fell_back.read() as connection:
        bob = person_labelled(connection, 1, "Bob")
    assert f"{bob.first_face_id} of the person {bob.uuid} in default: it has no crop" in caplog.text
    assert "Bob" not in caplog.text


def test_a_store_that_chose_builtin_is_left_alone(fell_back, settings, builtin):
    note_choice(fell_back, settings.model_copy(update={"model": "builtin"}))
    note_choice(fell_back, settings)
    assert model_to_serve(settings, fell_back).reference == "builtin"
    assert fallback_of(settings, fell_back, builtin) is None
    assert len(lacking_weights(settings)) == 2


def test_a_choice_holds_only_once_a_face_is_enrolled(database, settings, builtin):
    note_choice(database, settings.model_copy(update={"model": "builtin"}))
    note_choice(database, settings)
    assert fallback_of(settings, database, builtin)


def test_a_store_that_gave_an_embedding_stays_even_if_empty_or_restored(
    database, settings, builtin, tmp_path
):
    hold_for_embedding(database, builtin)
    back_up(database, tmp_path / "backup.zip", unwatched, model=None, replace=False)
    elsewhere = settings.model_copy(update={"data_dir": tmp_path / "restored"})
    restore(elsewhere, tmp_path / "backup.zip", unwatched, replace=False)
    with closing(open_database(elsewhere)) as restored:
        assert model_to_serve(elsewhere, restored).reference == "builtin"
        notice = fallback_of(elsewhere, restored, builtin).instructions()
    assert "are ready" in notice
    assert "given out embeddings" in notice


def test_an_embedding_given_during_the_move_calls_it_off(fell_back, settings, builtin, sface):
    def meanwhile(step, *_):
        if step == "Switching over":
            hold_for_embedding(fell_back, builtin)

    with pytest.raises(ConflictError):
        reencode(
            fell_back, sface, settings.weights_dir, meanwhile, drop_unmovable=False, unasked=True
        )
    with fell_back.read() as connection:
        assert read_state(connection).model == "builtin"


def test_a_store_does_not_move_under_a_running_replica(fell_back, settings, builtin):
    with closing(open_database(settings)) as replica:
        adopt_model(replica, builtin)
        assert model_to_serve(settings, fell_back).reference == "builtin"


def test_weights_that_reencode_was_given_are_remembered(fell_back, sqlite_settings, weights_dir):
    options = ["--data-dir", sqlite_settings.data_dir, "--weights-dir", weights_dir]
    assert command("reencode", "--model=sface", *options)[1] is None
    assert weights_folder(sqlite_settings) == sqlite_settings.kept_weights


def test_a_builtin_export_goes_into_a_new_store(fell_back, settings, tmp_path, weights_dir):
    export, new = tmp_path / "export.zip", tmp_path / "new"
    command("export", export, "--data-dir", settings.data_dir)
    assert command("import", export, "--data-dir", new, "--weights-dir", weights_dir)[1] is None
    with closing(open_database(settings.model_copy(update={"data_dir": new}))) as imported:
        assert contents_of(imported) == contents_of(fell_back)
