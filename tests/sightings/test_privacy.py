"""What is erased is gone from the store's files, and nothing is kept unasked."""

import time
import uuid

import numpy as np
import pytest

from tests.support.collection import Collection, sources
from tests.support.marks import read_without_unlocking
from tests.support.server import Server, body_of, problem_of


class Traced:
    """A photo that was added under a source of its own, and the bytes that the store got of it."""

    def __init__(self, collection, photo):
        # With its eyes given, no other test's copy of the photo has the same embedding or crop.
        eyes = [[28 + np.random.default_rng().random(), 52], [63, 52]]
        self.source = uuid.uuid4().hex
        (self.seen,) = collection.add_photo(photo, self.source, eyes=eyes)
        (face,) = collection.server.ask("embed", photo, eyes=eyes)["faces"]
        crop = collection.request("GET", f"sightings/{self.seen['sighting_id']}/crop").content
        embedding = np.array(face["embedding"], "<f4").tobytes()
        self._marks = self.source.encode(), embedding[:32], crop[len(crop) // 2 :][:32]
        self._folder = collection.server.data_dir
        assert self.traces() == 3

    def traces(self):
        content = b"".join(map(read_without_unlocking, self._folder.glob("faceodds.sqlite*")))
        return sum(mark in content for mark in self._marks)


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, weights_dir):
    """Its files are small enough to read again and again."""
    with Server(tmp_path_factory.mktemp("own") / "data", "--weights-dir", weights_dir) as server:
        yield server


@pytest.fixture
def collection(own_server):
    return Collection(own_server)


pytestmark = pytest.mark.thorough


def test_erasing_a_person_erases_their_sightings_named_or_not(collection, portraits):
    ada, bob = portraits[:2]
    earlier, other = Traced(collection, ada[2]), Traced(collection, bob[0])
    person_id = collection.enroll("Ada", ada[6])["person_id"]
    later = Traced(collection, ada[6])
    assert (earlier.seen["person"], later.seen["person"]) == (None, "Ada")
    collection.request("DELETE", f"people/{person_id}")
    assert [one.traces() for one in (earlier, later, other)] == [0, 0, 3]
    assert (collection.found(ada[2]), collection.items("groups")) == (set(), [])
    assert body_of(collection.server.http.get(collection.path))["sightings"] == 1


def test_an_unknown_face_is_erased_from_a_photo_of_it(collection, portraits):
    ada, bob = portraits[:2]
    traced = Traced(collection, ada[2])
    collection.add(ada[3:7], bob[:2])
    collection.group()
    assert body_of(collection.send("sightings/erase", ada[9])) == {"erased": 5}
    assert (traced.traces(), *collection.sources_by("group_id").values()) == (0, sources(bob[:2]))
    assert len(collection.items("groups")) == 1


def test_erasing_needs_a_filter_and_takes_only_what_it_selects(collection, portraits):
    first, second, third = (Traced(collection, photos[0]) for photos in portraits[:3])
    for query in ({}, {"source": ""}, {"sorce": "x"}):
        reply = collection.request("DELETE", "sightings", **query)
        assert problem_of(reply) == (422, "invalid_field")
    assert body_of(collection.request("DELETE", "sightings", source=first.source))["erased"] == 1
    collection.request("DELETE", f"sightings/{second.seen['sighting_id']}")
    assert [one.traces() for one in (first, second, third)] == [0, 0, 3]
    collection.server.http.patch(collection.path, json={"keep_crops": False})
    assert third.traces() == 2
    collection.server.http.delete(collection.path)
    assert third.traces() == 0


def test_a_move_erases_the_old_source(collection, portraits):
    traced = Traced(collection, portraits[0][0])
    collection.post("sightings/move", source=traced.source, new_source="a longer one" * 9)
    assert traced.traces() == 2


def test_sightings_last_as_long_as_their_gallery_says(collection, own_server, portraits):
    lasting = Collection(own_server, sighting_days=1)
    lasting.add_photo(portraits[1][0], seen_at="1990-01-01T00:00:00Z")
    traced = Traced(collection, portraits[0][0])
    own_server.http.patch(collection.path, json={"sighting_days": 1e-9})
    deadline = time.monotonic() + 60
    while traced.traces() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert (traced.traces(), collection.items("sightings")) == (0, [])
    assert len(lasting.items("sightings")) == 1
    unset = own_server.http.patch(collection.path, json={"sighting_days": None})
    assert body_of(unset)["sighting_days"] is None


def test_no_other_call_keeps_a_sighting_and_no_log_has_a_source(collection, portraits):
    photo, server = portraits[0][0], collection.server
    collection.enroll("Ada", photo)
    collection.identify(photo)
    collection.found(photo)
    assert collection.items("sightings") == []
    source = Traced(collection, photo).source
    collection.request("DELETE", "sightings", source=source)
    audit = server.http.get("/v1/audit", params={"gallery": collection.name}).text
    assert "erase_sightings" in audit
    assert source not in audit + server.log
