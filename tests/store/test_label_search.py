"""Finding and sorting people by name, on both databases."""

import random
from contextlib import closing

import pytest

from faceodds.folding import search_key
from faceodds.records import Paging
from faceodds.store import galleries, people
from faceodds.store.database import open_database
from faceodds.store.people import NewPerson
from tests.support.marks import read_without_unlocking

TYPED = {
    "José": ["jose", "JOSÉ"],
    "Müller": ["muller"],
    "Łukasz": ["lukasz"],
    "O\u2019Connor": ["O'Connor", "OConnor", "o connor", "o`connor", "O\u02bcConnor"],
    "John Smith": ["Smith John", "smith, john", "johnsmith", "johnsm", "mit joh"],
    "Γιώργος": ["ΓΙΩΡΓΟΣ", "giorgos"],
    "佐藤 花子": ["佐藤花子", "花子\u3000佐藤"],
    "مُحَمَّد": ["محمد"],
    "김민수": ["민수"],
    "李": ["李"],
    "Alice": ["li"],
    "Ivan Novak": ["van", "ivannovak"],
    "MaryAnne": ["ann", "mary anne"],
}


def everybody(connection, gallery, limit=100, **wanted):
    found, cursor = [], None
    while True:
        page = people.list_people(connection, gallery.id, Paging(limit, cursor), **wanted)
        found += [person.person for person in page.items]
        if not (cursor := page.next_cursor):
            return found


def test_a_name_is_found_as_people_type_it(database):
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, "default")
        people.add_people(write, gallery, [NewPerson(label) for label in TYPED])
    with database.read() as connection:
        for label, searches in TYPED.items():
            for search in searches:
                assert everybody(connection, gallery, search=search) == [label], search
        for search in ("john muller", "hnsm", "4", "里", "\u200b"):
            assert everybody(connection, gallery, search=search) == []


def test_searches_and_orders_follow_every_change(database, monkeypatch):
    monkeypatch.setattr("faceodds.store.label_index.PEOPLE_PER_BLOCK", 4)
    chance = random.Random(0)
    labels = (f"{chance.choice(['Éva', 'eva', 'Zed', 'Bo'])} {n}" for n in range(1000))
    with database.write() as write:
        connection = write.connection
        kept, merged = (galleries.create_gallery(write, name) for name in "ab")
        for _ in range(25):
            gallery = chance.choice([kept, merged])
            people.add_people(write, gallery, [NewPerson(next(labels)) for _ in range(3)])
            some = chance.sample(everybody(connection, gallery), 2)
            renamed, deleted = (people.person_labelled(connection, gallery.id, s) for s in some)
            people.update_person(write, gallery, renamed, label=next(labels))
            people.delete_person(write, gallery, deleted)
        galleries.merge_galleries(write, kept, merged)

        oldest = everybody(connection, kept)
        assert len(oldest) == 50
        for search in (None, "EVA"):
            wanted = [label for label in oldest if not search or "va" in label]
            by_name = sorted(wanted, key=search_key)
            for order, right in (("oldest", wanted), ("newest", wanted[::-1]), ("name", by_name)):
                assert everybody(connection, kept, 7, search=search, order=order) == right
        galleries.empty_gallery(write, kept)
        assert everybody(connection, kept, order="name") == []


@pytest.mark.parametrize("how", ["rename", "delete"])
def test_the_folded_label_is_erased_with_the_label(sqlite_settings, how):
    def stored():
        return read_without_unlocking(*sqlite_settings.data_dir.glob("*.sqlite*"))

    with closing(open_database(sqlite_settings)) as database:
        for label in ("Żaneta Świątek", *(f"other {n}" for n in range(20))):
            with database.write() as write:
                gallery = galleries.gallery_named(write.connection, "default")
                people.create_person(write, gallery, label)
        assert b"zanetaswiatek" in stored()
        with database.write() as write:
            person = people.person_labelled(write.connection, gallery.id, "Żaneta Świątek")
            if how == "rename":
                people.update_person(write, gallery, person, label="Z")
            else:
                people.delete_person(write, gallery, person)
        assert b"zanetaswiatek" not in stored()
