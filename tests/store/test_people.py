import pytest

from faceodds.errors import ConflictError
from faceodds.records import Paging
from faceodds.store import galleries, people
from faceodds.store.contents import label_bucket

LABELS = ["Zoë Straße", "ZOË STRASSE", "100%_sure", "李小龍", "a/b\\c 'd' \"e\"", "😀" * 255]


def labels_in_one_bucket():
    seen = {}
    for number in range(100_000):
        label = f"person {number}"
        if (other := seen.setdefault(label_bucket(label), label)) != label:
            return other, label
    raise AssertionError("The buckets are so many that they give labels away.")


def test_labels_and_metadata_come_back_and_are_searched_without_case(database):
    metadata = {"nul": "a\0b", "deep": [{"é": None}], "big": 2**70}
    with database.write() as write:
        gallery = galleries.gallery_named(write.connection, "default")
        for label in LABELS:
            people.create_person(write, gallery, label, metadata)

    def listed(**wanted):
        with database.read() as connection:
            page = people.list_people(connection, gallery.id, Paging(limit=10), **wanted)
        assert all(person.metadata == metadata for person in page.items)
        return [person.person for person in page.items]

    assert listed() == LABELS
    assert [listed(label=label) for label in LABELS] == [[label] for label in LABELS]
    assert listed(search="oË strass") == LABELS[:2]
    assert listed(search="%") == listed(search="_") == ["100%_sure"]
    assert listed(search="小") == ["李小龍"]
    assert listed(search="nobody") == listed(label="nobody") == []


def test_labels_that_share_a_bucket_stay_two_people(database):
    first, second = labels_in_one_bucket()
    with database.write() as write:
        connection = write.connection
        one, other, third = (galleries.create_gallery(write, name) for name in "abc")
        made = people.create_person(write, one, first), people.create_person(write, other, second)
        people.create_person(write, third, second)
        assert people.person_labelled(connection, one.id, second) is None
        assert people.first_taken_label(connection, one.id, [second]) is None
        galleries.merge_galleries(write, one, other)
        found = (people.person_labelled(connection, one.id, label) for label in (first, second))
        assert [person.uuid for person in found] == [person.uuid for person in made]
        with pytest.raises(ConflictError, match="Both galleries use the label"):
            galleries.merge_galleries(write, one, third)
