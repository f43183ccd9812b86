import time
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest
from sqlalchemy import select, update

from faceodds.archive.backup import back_up
from faceodds.archive.restore import restore
from faceodds.engine import index_loader, index_saver
from faceodds.engine.background import Background
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.index_saver import IndexSaver
from faceodds.engine.sighting_cache import SightingCache
from faceodds.store import faces, galleries, people, staging, tables
from faceodds.store.contents import EMBEDDING, SIGHTING_EMBEDDING
from faceodds.store.database import open_database
from faceodds.store.embeddings import templates_of
from faceodds.store.faces import NewFace
from faceodds.store.sightings import NewSighting, add_sightings, erase_sightings
from tests.support.churn import Churn, view_of
from tests.support.jobs import enroll, unwatched
from tests.support.marks import read_without_unlocking
from tests.support.saved_index import is_index_saved
from tests.support.server import Server
from tests.support.writers import made_up_embeddings

_POSTGRES = pytest.param("postgres", marks=pytest.mark.thorough)
on_both = pytest.mark.parametrize("settings", ["sqlite", _POSTGRES], indirect=True)
only_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a few dozen faces make several blocks, reads and pages."""
    monkeypatch.setattr(index_saver, "EXACT_SCAN_FACES", 0)
    monkeypatch.setattr(index_saver, "FACES_PER_BLOCK", 3)
    monkeypatch.setattr("faceodds.store.searchable._FACES_PER_SPAN_READ", 10)


@pytest.fixture
def projected(monkeypatch):
    """How many faces each load's reads took from the store itself."""
    counts, next_faces = [], index_loader.next_faces

    def counting(*arguments):
        counts.append(len(found := next_faces(*arguments)))
        return found

    monkeypatch.setattr(index_loader, "next_faces", counting)
    return counts


def save(database, model):
    for _ in IndexSaver(database, model).steps():
        pass


def fresh_view(database, model):
    return view_of(GalleryCache(database, model), model)


def enroll_many(database, source, count, seed=0):
    embeddings = enumerate(made_up_embeddings(source.model, seed, count))
    enroll(database, source, {f"{seed} {number}": [NewFace(one)] for number, one in embeddings})


def sight(database, source, count, seed=0):
    with database.write() as write:
        write.bind_encoder(source.reference, source.model.encoder_fingerprint)
        seen = [
            NewSighting(NewFace(one, photo_hash=1), "door", datetime.now(UTC), None, write.new_id())
            for one in made_up_embeddings(source.model, seed, count)
        ]
        add_sightings(write, galleries.gallery_named(write.connection, "default"), seen)


def column(database, wanted):
    with database.read() as connection:
        return connection.scalars(select(wanted).order_by(wanted)).all()


def templates_in(database, model):
    """The first bytes of each stored face's and sighting's, as a block holds them."""
    own = select(EMBEDDING, tables.faces.c.cues)
    with database.read() as connection:
        rows = connection.execute(
            own.union_all(select(SIGHTING_EMBEDDING, tables.sightings.c.cues))
        )
        return {one[:16].astype("<f2").tobytes() for one in templates_of(model, rows.all())}


def still_kept(templates, database, settings):
    if settings.database_url:
        content = b"".join(column(database, tables.saved_rows.c.content))
    else:
        content = read_without_unlocking(*settings.data_dir.iterdir())
    return {one for one in templates if one in content}


@on_both
def test_a_saved_index_follows_random_writes_and_keeps_no_erased_face(
    database, settings, sface, small_blocks
):
    model, churn = sface.model, Churn(database, sface, seed=4).run(80, growth=40, wholesale=0)
    following, ever = GalleryCache(database, model), set()
    for number in range(12):
        if number % 3 == 0:
            save(database, model)
            ever |= (present := templates_in(database, model))
            assert len(still_kept(present, database, settings)) > len(present) / 2
        churn.run(6, wholesale=1)
        assert fresh_view(database, model) == view_of(following, model)
        assert not still_kept(ever - templates_in(database, model), database, settings)
    assert len(ever - templates_in(database, model)) > 5


@only_sqlite
def test_a_large_gallery_is_read_not_projected_and_searched_as_before(database, sface, projected):
    model = sface.model
    enroll_many(database, sface, 1300)
    expected = fresh_view(database, model)
    save(database, model)
    projected.clear()
    assert fresh_view(database, model) == expected
    assert sum(projected) == 0


@on_both
def test_a_face_that_changed_hands_is_erased_from_its_former_block(
    database, settings, sface, small_blocks
):
    enroll_many(database, sface, 12)
    save(database, sface.model)
    before = templates_in(database, sface.model)
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, "default")
        old, new = (people.person_labelled(write.connection, 1, f"0 {n}") for n in (0, 11))
        face = faces.read_face(
            write.connection, 1, None, faces.faces_of(write.connection, old)[0][0]
        )
        faces.move_face(write, gallery, face, old, new)
    with database.write() as write:
        faces.delete_face(write, gallery, new, face)
    (erased,) = before - templates_in(database, sface.model)
    kept = still_kept(before, database, settings)
    assert erased not in kept
    assert len(kept) == 6


def test_sightings_are_saved_and_erased_alike(database, settings, sface, small_blocks, projected):
    def view(cache):
        found = cache.index_of(1).neighbourhood(np.ones(model.template_width, "f"), 10)
        return found.face_ids.tolist(), found.templates.tobytes()

    model = sface.model
    sight(database, sface, 30)
    following, before = SightingCache(database, model), templates_in(database, model)
    view(following)
    save(database, model)
    with database.write() as write:
        erase_sightings(write, 1, column(database, tables.sightings.c.id)[3:5])
    sight(database, sface, 2, seed=1)
    projected.clear()
    assert view(SightingCache(database, model)) == view(following)
    assert sum(projected) == 1 + 2
    kept = still_kept(before, database, settings)
    assert len(kept) == 27
    assert kept < templates_in(database, model)


@only_sqlite
def test_a_restore_erases_the_saved_index(database, settings, sface, small_blocks, tmp_path):
    enroll_many(database, sface, 1)
    back_up(database, tmp_path / "backup", unwatched, model=None, replace=False)
    expected, first = fresh_view(database, sface.model), templates_in(database, sface.model)
    enroll_many(database, sface, 8, seed=1)
    save(database, sface.model)
    assert still_kept(saved := templates_in(database, sface.model), database, settings) == saved
    restore(settings, tmp_path / "backup", unwatched, replace=True)
    assert not still_kept(saved - first, database, settings)
    assert fresh_view(database, sface.model) == expected


@only_sqlite
def test_a_move_to_another_encoder_erases_the_saved_index(database, settings, sface, small_blocks):
    enroll_many(database, sface, 9)
    save(database, sface.model)
    assert still_kept(saved := templates_in(database, sface.model), database, settings) == saved
    anew = dict.fromkeys(column(database, tables.faces.c.id), NewFace(np.ones(4, "f")))
    with database.write() as write:
        write.state.next_encoder = "other"
        staging.stage(write, "faces", "other", anew)
        staging.switch_over(write, "other", "other")
    assert not still_kept(saved, database, settings)


@only_sqlite
def test_damaged_and_misplaced_blocks_are_passed_over_and_made_anew(
    database, sface, small_blocks, projected
):
    model, rows = sface.model, tables.saved_rows
    enroll_many(database, sface, 30)
    expected = fresh_view(database, model)
    save(database, model)
    with database.write() as write:
        slots = write.connection.execute(select(rows).order_by(rows.c.id)).all()
        whole = slots[0].content
        flipped = whole[:50] + bytes([whole[50] ^ 1]) + whole[51:]
        damage = {0: flipped, 3: b"", 4: bytes(len(whole)), 6: slots[7].content}
        for place, content in damage.items():
            write.connection.execute(
                update(rows).filter_by(id=slots[place].id), {"content": content}
            )
    projected.clear()
    assert fresh_view(database, model) == expected
    assert sum(projected) >= 3 * len(damage)
    save(database, model)
    projected.clear()
    assert fresh_view(database, model) == expected
    assert sum(projected) == 0


@only_sqlite
def test_another_model_does_not_use_the_saved_index(
    database, sface, retrained, small_blocks, projected
):
    enroll_many(database, sface, 9)
    expected = fresh_view(database, retrained.model)
    save(database, sface.model)
    assert fresh_view(database, retrained.model) == expected
    save(database, retrained.model)
    projected.clear()
    assert fresh_view(database, retrained.model) == expected
    assert sum(projected) == 0


@on_both
@pytest.mark.parametrize("meanwhile", ["deletion", "emptying", "log emptied", "another saver"])
def test_blocks_are_refused_if_the_store_moved_on_while_they_were_made(
    database, settings, sface, small_blocks, monkeypatch, meanwhile
):
    def interrupted(*arguments):
        monkeypatch.setattr(IndexSaver, "_blocks_of", blocks_of)
        if meanwhile == "another saver":
            save(database, model)
        else:
            with database.write() as write:
                gallery = galleries.gallery_named(write.connection, "default")
                if meanwhile == "emptying":
                    galleries.empty_gallery(write, gallery)
                else:
                    last = people.person_labelled(write.connection, gallery.id, "0 8")
                    people.delete_person(write, gallery, last)
                if meanwhile == "log emptied":
                    write.everything_changed()
        return blocks_of(*arguments)

    model, blocks_of = sface.model, IndexSaver._blocks_of
    enroll_many(database, sface, 9)
    following, before = GalleryCache(database, model), templates_in(database, model)
    monkeypatch.setattr(IndexSaver, "_blocks_of", interrupted)
    save(database, model)
    assert fresh_view(database, model) == view_of(following, model)
    assert not still_kept(before - templates_in(database, model), database, settings)


@only_sqlite
def test_saving_waits_for_a_pause_in_the_writes_but_not_for_ever(
    database, sface, small_blocks, monkeypatch
):
    def blocks_after_a_look():
        saver.save_if_due(Background("test", 1))
        return len(column(database, tables.saved_blocks.c.slot))

    saver = IndexSaver(database, sface.model)
    for seed in range(2):
        enroll_many(database, sface, 3, seed)
        assert blocks_after_a_look() == 0
    assert blocks_after_a_look() == 2
    monkeypatch.setattr(index_saver, "PATIENCE_SECONDS", 0)
    enroll_many(database, sface, 3, seed=2)
    assert blocks_after_a_look() == 3


@pytest.mark.thorough
def test_workers_save_a_gallery_by_themselves_and_answer_the_same_after_a_restart(
    sqlite_settings, sface, weights_dir
):
    def identify(server):
        probe = made_up_embeddings(sface.model, 0)[0].tolist()
        call = {"embedding": probe, "encoder": sface.model.encoder_fingerprint}
        return server.http.post("/v1/identify", json=call).raise_for_status().json()

    folder, deadline = sqlite_settings.data_dir, time.monotonic() + 120
    with closing(open_database(sqlite_settings)) as database:
        enroll_many(database, sface, 5000)
    with Server(folder, f"--weights-dir={weights_dir}", "--workers=2") as server:
        expected = identify(server)
        while not is_index_saved(sqlite_settings, sface.model):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    networks = {path: path.stat().st_ino for path in sqlite_settings.saved_networks.iterdir()}
    with Server(folder, "--workers=2") as server:
        assert identify(server) == expected
    assert {path: path.stat().st_ino for path in networks} == networks != {}
