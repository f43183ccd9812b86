from contextlib import closing

import numpy as np
import pytest

from faceodds.archive.backup import back_up
from faceodds.archive.reencode import reencode
from faceodds.archive.restore import restore
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import adopt_model
from faceodds.errors import ConflictError, UnavailableError
from faceodds.index.gallery_index import GalleryIndex
from faceodds.store import galleries
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from faceodds.store.pgvector import codes
from faceodds.store.pgvector.index import PgvectorIndex
from faceodds_model.decision import rank_people
from tests.support.churn import Churn, view_of
from tests.support.jobs import command, enroll, unwatched
from tests.support.postgres import execute
from tests.support.writers import made_up_embeddings


@pytest.fixture
def settings(postgres_settings, postgres_url):
    if not execute(postgres_url, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        pytest.skip("needs pgvector; .ci/postgres installs it")
    return postgres_settings


def switch(database, source, name="default", *, on=True):
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, name)
        if on:
            codes.turn_on(write, source.model, gallery, unwatched)
        else:
            codes.turn_off(write, gallery)


def coded_faces(database):
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM face_codes").scalar()


def ranking_by(index, model, probe, measure):
    found = index.neighbourhood(probe, 5, measure)
    size = {"gallery_people": found.gallery_people, "cohort": found.cohort, "limit": 5}
    return rank_people(
        model, measure, probe, found.templates, found.person_ids, max_false_match_rate=None, **size
    )


def test_after_random_writes_it_holds_what_memory_would_and_no_more(database, sface):
    adopt_model(database, sface)
    churn, model = Churn(database, sface, seed=6).run(20, wholesale=0), sface.model
    cache = GalleryCache(database, model)
    switch(database, sface)
    for _ in range(5):
        churn.run(20, wholesale=0.5)
        cache.catch_up()
        if len(churn.galleries) > 2:
            switch(database, sface, max(churn.galleries))
    churn.run(40, growth=16, wholesale=0)
    coded = view_of(cache, model)
    indexes = {name: gallery.index for name, gallery in cache.galleries.items()}
    on = [name for name, index in indexes.items() if isinstance(index, PgvectorIndex)]
    assert coded_faces(database) == sum(indexes[name].faces for name in on) > 0

    for name in on:
        switch(database, sface, name, on=False)
    with pytest.raises(UnavailableError, match="has just left pgvector"):
        _ = indexes["default"].cohort
    assert view_of(cache, model) == coded
    assert isinstance(cache.galleries["default"].index, GalleryIndex)
    assert coded_faces(database) == 0


def test_a_large_gallery_gets_the_decisions_that_memory_gives(database, sface):
    model = sface.model
    adopt_model(database, sface)
    features = made_up_embeddings(model, 0, 1400)
    # One person whose faces alone would fill the scan's first take.
    crowd = features[0] + 0.1 * made_up_embeddings(model, 1, 600)
    people = {str(number): [NewFace(own)] for number, own in enumerate(features)}
    enroll(database, sface, people | {"0": [*map(NewFace, crowd)]})
    in_memory = GalleryCache(database, model).galleries["default"].index
    switch(database, sface)
    coded = GalleryCache(database, model).galleries["default"].index
    probes = model.project(0.7 * features[:4] + 0.7 * made_up_embeddings(model, 2, 4))
    for probe, measure in zip(probes, ["optimal", "optimal", "cosine", "liu"], strict=True):
        ours, theirs = (ranking_by(one, model, probe, measure) for one in (coded, in_memory))
        assert ours.people.tolist() == theirs.people.tolist()
        np.testing.assert_allclose(ours.false_match_rates, theirs.false_match_rates, rtol=1e-4)
        np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-3)
    with pytest.raises(ConflictError, match="cannot be checked"):
        coded.nearest_pairs()


def test_codes_are_made_anew_after_retraining_and_after_a_restore(
    settings, sface, retrained, tmp_path
):
    def first_found(database, source):
        adopt_model(database, source)
        index = GalleryCache(database, source.model).galleries["default"].index
        assert isinstance(index, PgvectorIndex)
        assert coded_faces(database) == len(features)
        return ranking_by(index, source.model, source.model.project(features[:1])[0], "cosine")

    features = made_up_embeddings(sface.model, 0, 1100)
    with closing(open_database(settings)) as database:
        adopt_model(database, sface)
        switch(database, sface)
        enroll(database, sface, {str(n): [NewFace(own)] for n, own in enumerate(features)})
        person = first_found(database, sface).people[0]
        back_up(database, tmp_path / "backup.zip", unwatched, model=None, replace=False)
    with closing(open_database(settings)) as database:
        assert first_found(database, retrained).people[0] == person
    restore(settings, tmp_path / "backup.zip", unwatched, replace=True)
    with closing(open_database(settings)) as database:
        assert first_found(database, sface).people[0] == person


def test_the_command_switches_a_gallery_and_its_codes_follow_a_reencode(
    database, settings, postgres_url, builtin, builtin_faces, sface, weights_dir
):
    enroll(database, builtin, {"Ada": builtin_faces[0]})
    assert command("pgvector", "default", "--database-url", postgres_url)[1] is None
    assert coded_faces(database) == 2
    reencode(database, sface, weights_dir, unwatched, drop_unmovable=False)
    adopt_model(database, sface)
    assert GalleryCache(database, sface.model).galleries["default"].index.faces == 2
    assert command("pgvector", "default", "--off", "--database-url", postgres_url)[1] is None
    assert coded_faces(database) == 0


def test_sqlite_has_no_pgvector(sqlite_settings):
    open_database(sqlite_settings).close()
    options = "--model", "sface", "--data-dir", sqlite_settings.data_dir
    assert "needs a store on PostgreSQL" in command("pgvector", "default", *options)[1]
