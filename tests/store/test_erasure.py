import re
from contextlib import closing

import pytest
from sqlalchemy import func, select

from faceodds.records import Paging
from faceodds.store import galleries, people, tables
from faceodds.store.database import open_database
from tests.support.churn import Churn
from tests.support.marks import MARKED, marks_in, marks_in_files, marks_of, read_without_unlocking


@pytest.fixture
def sqlite(sqlite_settings):
    with closing(open_database(sqlite_settings)) as database:
        yield database


def test_the_files_hold_nothing_of_what_was_deleted_or_replaced(sqlite, sqlite_settings, sface):
    churn = Churn(sqlite, sface)
    for growth, wholesale in ((20, 0), (8, 0.1), (2, 0), (8, 0.3)):
        churn.run(200, growth=growth, wholesale=wholesale)
        kept = marks_of(churn.galleries)
        assert marks_in_files(sqlite_settings.data_dir) - kept == set()
    assert len(marks_in_files(sqlite_settings.data_dir)) > 0.9 * len(kept) > 0


@pytest.mark.slow
def test_heavy_churn_leaves_no_stale_copy_in_any_page(sqlite, sqlite_settings, sface):
    churn = Churn(sqlite, sface, seed=1)
    for _ in range(6):
        churn.run(6000, growth=20, wholesale=0).run(7000, growth=1, wholesale=0)
        assert marks_in_files(sqlite_settings.data_dir) - marks_of(churn.galleries) == set()


def test_no_slot_ever_moves_within_the_file(sqlite, sqlite_settings, sface):
    """A move is what leaves a stale copy, and it is far more common than a copy that shows."""
    churn = Churn(sqlite, sface, seed=2).run(250, growth=20, wholesale=0)
    path = sqlite_settings.data_dir / "faceodds.sqlite"

    def places():
        content = read_without_unlocking(path)
        # A line of the label index is zeroed and written anew whenever its block changes.
        marks = re.finditer(MARKED + rb"(?![!-~]*\n)", content)
        return {found[0]: found.start() for found in marks}

    before = places()
    churn.run(200, growth=3, wholesale=0)
    after = places()
    # A merge writes its people's metadata anew.
    notes = marks_in(repr([k.metadata for k in churn.galleries["default"].values()]).encode())
    stayed = (before.keys() & after.keys()) - notes
    assert len(stayed) > 20
    assert {mark: after[mark] for mark in stayed} == {mark: before[mark] for mark in stayed}


def test_the_tables_hold_nothing_of_what_was_deleted_or_replaced(database, sface):
    churn = Churn(database, sface, seed=3).run(250)
    with database.read() as connection:
        rows = [connection.execute(select(table)).all() for table in tables.metadata.sorted_tables]
    values = (v if isinstance(v, bytes) else repr(v).encode() for t in rows for r in t for v in r)
    assert marks_in(b" ".join(values)) == marks_of(churn.galleries) != set()


def test_freed_slots_are_used_again(sqlite, sface):
    def slots():
        with sqlite.read() as connection:
            shelves = tables.texts, tables.vectors, tables.crops
            return [connection.scalar(select(func.count()).select_from(one)) for one in shelves]

    Churn(sqlite, sface).run(60, wholesale=0)
    before = slots()
    with sqlite.write() as write:
        galleries.empty_gallery(write, galleries.gallery_named(write.connection, "default"))
    Churn(sqlite, sface).run(60, wholesale=0)
    assert slots() == before


def test_a_long_reader_delays_an_erasure_but_no_writer(sqlite, sqlite_settings, sface):
    churn = Churn(sqlite, sface).run(30, growth=100, wholesale=0)
    with closing(open_database(sqlite_settings)) as other, other.snapshot() as backup:
        gallery = galleries.gallery_named(backup, "default")
        # Were each to wait for the reader as long as for a lock, this would take minutes.
        for _ in range(10):
            with sqlite.write() as write:
                churn.delete_person(write, gallery)
        sqlite.keep_up()
        listed = people.list_people(backup, gallery.id, Paging(limit=100)).items
        assert len(listed) == len(churn.galleries["default"]) + 10
        assert marks_in_files(sqlite_settings.data_dir) - marks_of(churn.galleries)
    sqlite.keep_up()
    assert marks_in_files(sqlite_settings.data_dir) - marks_of(churn.galleries) == set()
