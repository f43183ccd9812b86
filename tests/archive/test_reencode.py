from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from sqlalchemy import select

from faceodds.archive.reencode import reencode
from faceodds.archive.unmovable import UnmovableError
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import adopt_model, choose_model
from faceodds.errors import ConflictError, SetupError, UnavailableError
from faceodds.store import galleries, people, tables
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from tests.support.churn import contents_of
from tests.support.jobs import enroll, unwatched


@pytest.fixture
def to_sface(database, sface, weights_dir):
    return partial(reencode, database, sface, weights_dir, drop_unmovable=False)


def stored_vectors(database):
    """Every slot's features, whether or not a face points at it."""
    with database.read() as connection:
        return {one for one in connection.scalars(select(tables.vectors.c.content)) if any(one)}


def faces_in(database):
    everyone = contents_of(database)["default"]
    return {(person, face): it for person, k in everyone.items() for face, it in k.faces.items()}


def delete(database, label):
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, "default")
        person = people.person_labelled(write.connection, gallery.id, label)
        people.delete_person(write, gallery, person)


def test_a_run_beside_a_service_resumes_with_what_changed_and_switches_all_at_once(
    database, settings, to_sface, sface, builtin, builtin_faces
):
    ada, bob, cy, dee = builtin_faces
    enroll(database, builtin, {"Ada": ada, "Bob": bob, "Cy": cy})
    untouched = contents_of(database)
    with closing(open_database(settings)) as serving:
        adopt_model(serving, builtin)
        with pytest.raises(ConflictError, match="Stop it and run this command again"):
            to_sface(unwatched)
        assert contents_of(serving) == untouched
        assert len(stored_vectors(database)) == 12
        delete(serving, "Bob")
        assert len(stored_vectors(database)) == 8
        enroll(serving, builtin, {"Dee": dee[:1]})
    outdated, before, progress = GalleryCache(database, builtin.model), faces_in(database), []

    assert to_sface(lambda *step: progress.append(step)).faces == 5
    assert ("Encoding faces", 1, 1) in progress
    after = faces_in(database)
    assert {ids: it[1] for ids, it in after.items()} == {ids: it[1] for ids, it in before.items()}
    assert stored_vectors(database) == {features for features, _ in after.values()}
    assert {len(features) for features in stored_vectors(database)} == {4 * sface.model.dimension}
    assert choose_model(settings, database).reference == "sface"
    with pytest.raises(UnavailableError, match="another model"):
        outdated.catch_up()
    with pytest.raises(SetupError, match="faceodds reencode --model builtin"):
        adopt_model(database, builtin)


def test_faces_that_cannot_move_are_named_and_dropped_only_on_request(
    database, to_sface, builtin, builtin_faces
):
    ada, bob, cy, _ = builtin_faces
    no_crop, damaged = NewFace(bob[0].embedding), replace(cy[0], crop=cy[0].crop[:50])
    enroll(database, builtin, {"Ada": ada[:1], "Bob": [no_crop, bob[1]], "Cy": [damaged]})
    before = faces_in(database)
    with pytest.raises(UnmovableError) as refusal:
        to_sface(unwatched)
    named = refusal.value.unmovable.faces
    assert [(face.person, face.reason) for face in named] == [
        ("Bob", "it has no crop"),
        ("Cy", "its crop is damaged"),
    ]
    assert faces_in(database) == before

    assert to_sface(unwatched, drop_unmovable=True).dropped.faces == named
    gone = before.keys() - faces_in(database).keys()
    assert {face_id for _, face_id in gone} == {face.face_id for face in named}
    assert len(contents_of(database)["default"]) == 3


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_face_enrolled_at_the_last_moment_moves_too(database, to_sface, builtin, builtin_faces):
    enroll(database, builtin, {"Ada": builtin_faces[0][:1]})
    late = {"Bob": builtin_faces[1][:1]}

    def enroll_late(step, *_):
        if step == "Switching over" and late:
            enroll(database, builtin, {"Bob": late.pop("Bob")})

    done = to_sface(enroll_late, drop_unmovable=True)
    assert (done.faces, done.dropped.faces) == (2, [])


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_going_back_to_the_present_model_erases_what_was_staged_and_stops_the_other_run(
    database, settings, to_sface, builtin, builtin_faces
):
    enroll(database, builtin, {"Ada": builtin_faces[0][:1]})
    before = stored_vectors(database), faces_in(database)

    def go_back(_step, done, _total):
        if done:
            with closing(open_database(settings)) as other:
                reencode(other, builtin, None, unwatched, drop_unmovable=False)

    with pytest.raises(ConflictError, match="Another reencode"):
        to_sface(go_back, drop_unmovable=True)
    assert (stored_vectors(database), faces_in(database)) == before
