from sqlalchemy import func, select

from faceodds.engine.gallery_cache import GalleryCache
from faceodds.store.faces import NewFace
from faceodds.store.tables import changes
from tests.support.churn import Churn, contents_of, view_of
from tests.support.jobs import enroll
from tests.support.writers import made_up_embeddings


def test_a_cache_equals_a_fresh_load_after_random_writes(database, sface):
    churn, model = Churn(database, sface, seed=1), sface.model
    eager, lazy = GalleryCache(database, model), GalleryCache(database, model)
    for _ in range(10):
        churn.run(20, wholesale=0.6)
        assert contents_of(database) == churn.galleries
        assert view_of(eager, model) == view_of(GalleryCache(database, model), model)
    assert view_of(lazy, model) == view_of(eager, model)
    searchable = {
        name: sum(len(kept.faces) for kept in everyone.values() if not kept.suspended)
        for name, everyone in churn.galleries.items()
    }
    assert {name: live.index.faces for name, live in lazy.galleries.items()} == searchable
    assert sum(searchable.values())


def test_a_cache_that_the_pruned_log_has_left_behind_loads_anew(database, sface, monkeypatch):
    monkeypatch.setattr("faceodds.store.write.CHANGES_KEPT", 1)
    churn, model = Churn(database, sface).run(20, wholesale=0), sface.model
    behind = GalleryCache(database, model)
    churn.run(40, wholesale=0)
    with database.write() as write:
        write.state.last_id += 1_000_000
        write.catalogue_changed()
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(changes)) == 1
    assert view_of(behind, model) == view_of(GalleryCache(database, model), model)


def test_a_million_audited_decisions_make_no_cache_load_anew(database, sface):
    ada, bob = (NewFace(one) for one in made_up_embeddings(sface.model, 0, 2))
    enroll(database, sface, {"Ada": [ada]})
    cache = GalleryCache(database, sface.model)
    index = cache.galleries["default"].index
    with database.write() as write:
        write.state.last_id += 1_000_000  # the ids that their rows would take
        write.audit("identify")
    enroll(database, sface, {"Bob": [bob]})
    cache.catch_up()
    assert cache.galleries["default"].index is index
    assert index.people == 2
