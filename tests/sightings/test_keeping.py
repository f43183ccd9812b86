"""Adding and listing sightings."""

import pytest

from tests.support.collection import Collection, sources
from tests.support.photos import as_base64, blank, group
from tests.support.server import body_of, problem_of


def test_each_face_is_kept_once_and_never_matches(collection, portraits):
    photo, source = group(portraits[0][0], portraits[1][0]), " ../Été/=1+1 <b>.jpg"
    first = collection.send("sightings", photo, source=source, seen_at="2019-05-01T12:00:00+02:00")
    assert (first.status_code, first.json()["created"]) == (201, True)
    kept = first.json()["sightings"]
    assert [(s["source"], s["seen_at"], s["person"], s["group_id"]) for s in kept] == [
        (source, "2019-05-01T10:00:00Z", None, None)
    ] * 2
    assert kept[0]["box"]["x"] < kept[1]["box"]["x"]
    again = body_of(collection.send("sightings", photo, source=source))
    assert (again["created"], again["sightings"]) == (False, kept)
    assert collection.items("sightings") == kept
    assert collection.get(f"sightings/{kept[0]['sighting_id']}") == kept[0]
    crop = collection.request("GET", f"sightings/{kept[0]['sighting_id']}/crop")
    assert crop.content.startswith(b"\xff\xd8")
    assert collection.identify(portraits[0][0]) is None
    assert len(collection.add_photo(photo, "another source")) == 2
    assert body_of(collection.server.http.get(collection.path))["sightings"] == 4


def test_a_batch_answers_for_each_photo(collection, portraits):
    good = {"image": as_base64(portraits[0][0]), "source": "a"}
    items = [
        good,
        {"image": as_base64(b"no photo"), "source": "b"},
        {"image": as_base64(blank()), "source": "c"},
        {"image": good["image"]},
        good,
    ]
    outcomes = collection.post("sightings/batch", items=items)["items"]
    told = [o["problem"]["code"] if o["problem"] else o["result"]["created"] for o in outcomes]
    assert told == [True, "unsupported_image", False, "invalid_field", False]
    assert len(collection.items("sightings")) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"source": ""},
        {"source": "a\0b"},
        {"source": "x" * 4097},
        {"source": "a", "seen_at": "2020-01-01T10:00:00"},
        {"source": "a", "seen_at": "0001-01-01T00:00:00+05:00"},
    ],
)
def test_a_bad_source_or_time_is_refused(collection, portraits, fields):
    reply = collection.send("sightings", portraits[0][0], **fields)
    assert problem_of(reply) == (422, "invalid_field")


def test_lists_go_by_time_and_by_their_filters(collection, portraits):
    ada, bob = portraits[:2]
    person_id = collection.enroll("Ada", ada[0])["person_id"]
    for day, photo in ((3, ada[1]), (1, bob[0]), (2, ada[2]), (2, bob[1]), (4, bob[2])):
        who = "ada" if photo in ada else "bob"
        collection.add_photo(photo, f"{who} {day}", seen_at=f"1969-01-0{day}T00:00:00Z")

    def listed(**query):
        return [seen["source"] for seen in collection.items("sightings", limit=2, **query)]

    assert listed() == ["bob 1", "ada 2", "bob 2", "ada 3", "bob 4"]
    assert listed(newest_first=True) == listed()[::-1]
    assert listed(person_id=person_id) == listed(unknown=False) == ["ada 2", "ada 3"]
    assert listed(unknown=True) == listed(grouped=False) == ["bob 1", "bob 2", "bob 4"]
    assert listed(since="1969-01-02T00:00:00Z", until="1969-01-03T00:00:00Z") == ["ada 2", "bob 2"]
    assert (listed(source="bob 4"), listed(source="bob")) == (["bob 4"], [])
    for name, code in (("person_id", "unknown_person"), ("group_id", "unknown_group")):
        assert problem_of(collection.request("GET", "sightings", **{name: "x"})) == (404, code)


def test_one_person_is_named_once_in_a_photo_unless_mirrored(collection, portraits):
    ada = portraits[0]
    collection.enroll("Ada", ada[0])
    twice = collection.add_photo(group(ada[2], ada[6]), "poster")
    assert sorted(seen["person"] or "" for seen in twice) == ["", "Ada"]
    mirror = collection.add_photo(group(ada[2], ada[2]), "mirror")
    assert [seen["person"] for seen in mirror] == ["Ada", "Ada"]
    collection.group()
    assert len(collection.items("sightings", unknown=True)) == 1


def test_an_identify_key_adds_only_where_allowed_and_learns_nothing_more(server, portraits):
    collection = Collection(server, identify_keys_add_sightings=True)
    key, photo = server.new_key("identify")["key"], portraits[0][0]
    (seen,) = collection.add_photo(photo, key=key)
    assert collection.items("sightings") == [seen]
    collection.enroll("Ada", photo)
    assert collection.add_photo(photo, key=key) == []
    (named,) = collection.add_photo(photo, "again", key=key)
    assert (named["person"], named["group_id"]) == ("Ada", None)
    assert problem_of(collection.send("sightings/search", photo, key=key)) == (403, "role_too_low")
    server.http.patch(collection.path, json={"identify_keys_add_sightings": False})
    refused = collection.send("sightings", photo, source="door", key=key)
    assert problem_of(refused) == (403, "role_too_low")


def test_sightings_follow_a_merge_of_people_and_of_galleries(collection, server, portraits):
    ada, other = portraits[0], Collection(server)
    first = other.enroll("Ada", ada[0])["person_id"]
    other.add(ada[1:3])
    assert not collection.found(ada[5])
    second = collection.enroll("A. Lovelace", ada[3])["person_id"]
    collection.post("merge", gallery=other.name)
    collection.post(f"people/{second}/merge", person_id=first)
    assert collection.sources_by("person") == {"A. Lovelace": sources(ada[1:3])}
    assert collection.found(ada[5]) == sources(ada[1:3])
    assert body_of(server.http.get(collection.path))["sightings"] == 2


def test_galleries_that_have_the_same_photo_are_not_merged(collection, server, portraits):
    other = Collection(server)
    for one in (collection, other):
        one.add(portraits[0][:1])
    refused = collection.request("POST", "merge", {"gallery": other.name})
    assert problem_of(refused) == (409, "sighting_exists")


def test_a_timeline_pages_through_all_of_a_persons_groups(collection, portraits):
    added = [
        collection.add_photo(photo, str(day), seen_at=f"2020-01-0{day}T00:00:00Z")[0]["sighting_id"]
        for day, photo in enumerate(portraits[0][:5], 1)
    ]
    for ids in (added[::2], added[1::2]):
        made = collection.post("groups", sighting_ids=ids)["group"]
        named = collection.post(f"groups/{made['group_id']}/name", person="Ada")["group"]
    for newest_first in (False, True):
        query = {"person_id": named["person_id"], "newest_first": newest_first, "limit": 2}
        listed = [seen["sighting_id"] for seen in collection.items("sightings", **query)]
        assert listed == added[:: -1 if newest_first else 1]
    erased = collection.request("DELETE", "sightings", ids=",".join(added[:2]))
    assert (body_of(erased)["erased"], len(collection.items("sightings"))) == (2, 3)


def test_a_track_is_one_sighting_with_the_name_that_identify_gives_it(collection, portraits):
    ada, bob = portraits[:2]
    collection.enroll("Ada", ada[9])

    def kept(frames, **fields):
        images = list(map(as_base64, frames))
        (seen,) = collection.post("sightings/track", images=images, source="door", **fields)[
            "sightings"
        ]
        return seen["person"], seen["has_crop"]

    assert kept(ada[:3]) == kept(ada[:3]) == ("Ada", True)
    assert kept(ada[3:5], rate_share=1e-30) == kept([ada[0], bob[0]]) == (None, True)
    assert len(collection.items("sightings")) == 3


def test_the_same_photo_and_source_add_nothing_after_a_move(collection, portraits):
    photo, move = portraits[0][0], {"source": "old", "new_source": "new"}
    (seen,) = collection.add_photo(photo, "old")
    assert [collection.post("sightings/move", **move)["moved"] for _ in range(2)] == [1, 0]
    assert collection.add_photo(photo, "new") == [seen | {"source": "new"}]
    collection.add_photo(photo, "old")
    reply = collection.request("POST", "sightings/move", move)
    assert problem_of(reply) == (409, "sighting_exists")
    assert [seen["source"] for seen in collection.items("sightings")] == ["new", "old"]
