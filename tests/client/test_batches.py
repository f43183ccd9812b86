import random
import threading
import time
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceodds import Entry, FaceoddsError, errors
from faceodds.client.batches import in_batches
from faceodds.client.plans import drive, work
from faceodds.limits import MAX_BATCH_ITEMS, MAX_PHOTO_BYTES, MAX_REQUEST_BYTES
from faceodds.results import Batch, Outcome
from tests.support.photos import blank


def echo(items):
    return Batch(items=[Outcome(result=item["number"]) for item in items])


def outcomes_of(items, send, parallel):
    return list(drive(in_batches(items, dict, partial(work, send), parallel), None))


def test_each_entry_gets_its_own_outcome_in_order(client, portraits, tmp_path):
    ada, grace = portraits[:2]
    outcomes = client.enroll_many(
        [
            ("Ada", ada[0]),
            ("Ada", tmp_path / "missing.jpg"),
            ("Ada", blank()),
            ("half a pair \udc80", ada[1]),
            Entry("Grace", grace[0], {"metadata": {"desk": 3}}),
            ("Ada", ada[0]),
        ]
    )

    told = [one.code if isinstance(one, FaceoddsError) else one.created for one in outcomes]
    assert told == [True, "unreadable_photo", "no_face", "bad_label", True, False]
    assert client.people.find("Grace").metadata == {"desk": 3}
    first, second = client.identify_each([b"", grace[1]], limit=1)
    assert (first.code, second.faces[0].match.person) == ("empty_image", "Grace")


def test_a_fault_of_the_whole_batch_is_raised(client, portraits):
    with pytest.raises(errors.NotFoundError):
        client.in_gallery("nowhere").enroll_many([("Ada", portraits[0][0])])
    assert client.enroll_many([]) == []


@pytest.mark.slow
def test_photos_past_one_requests_limit_are_split(client, portraits):
    padded = portraits[0][0].read_bytes().ljust(MAX_REQUEST_BYTES // 4, b"\0")
    assert [len(found.faces) for found in client.identify_each([padded] * 4)] == [1] * 4


@given(st.lists(st.tuples(st.sampled_from([0, 1, 300, 3000]), st.integers(1, 1200)), max_size=4))
def test_no_batch_passes_the_services_limits(runs):
    """A run is so many items of one person, of so many kilobytes, or else embeddings."""
    items = []
    for kilobytes, count in [*runs, (MAX_PHOTO_BYTES * 4 // 3000, 3)]:
        content = {"image": "A" * 1000 * kilobytes} if kilobytes else {"embedding": [0.1] * 128}
        items += [{"person": "Ada", "number": len(items) + n, **content} for n in range(count)]

    def send(batch):
        assert len(batch) <= MAX_BATCH_ITEMS
        assert sum(len(item.get("image", "")) for item in batch) < MAX_REQUEST_BYTES / 2
        return echo(batch)

    assert outcomes_of(items, send, 3) == list(range(len(items)))


def test_batches_run_side_by_side_yet_a_persons_faces_arrive_in_order():
    chance = random.Random(7)
    people = [f"p{n // 10}" for n in range(600)] + [f"p{chance.randrange(9)}" for _ in range(300)]
    items = [{"person": person, "number": n, "image": "A"} for n, person in enumerate(people)]
    arrived, both_under_way = [], threading.Barrier(2, timeout=60)

    def send(batch):
        if batch[0]["number"] < 80:
            both_under_way.wait()
        time.sleep(chance.random() / 100)
        arrived.extend(batch)
        return echo(batch)

    assert outcomes_of(items, send, 4) == list(range(len(items)))
    for person in set(people):
        numbers = [item["number"] for item in arrived if item["person"] == person]
        assert numbers == sorted(numbers)
