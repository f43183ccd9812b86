"""Enrollment that refuses a face which is already somebody else's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from faceodds import Client, FaceoddsError


@pytest.fixture
def client(server, gallery):
    with Client(server.url, server.key, gallery=gallery) as client:
        yield client


def told(outcomes):
    return [one.code if isinstance(one, FaceoddsError) else one.created for one in outcomes]


def test_a_face_is_refused_for_a_stored_person_or_one_of_its_own_batch(client, portraits):
    ada, bob = portraits[:2]
    stored = client.enroll("Ada", ada[0])
    entries = [("Ada 2", ada[1]), ("Ada", ada[1]), ("Bob", bob[0]), ("Bob 2", bob[1])]
    outcomes = client.enroll_many([*entries, ("Bob", bob[1])], unique_face=True)
    assert told(outcomes) == ["face_exists", True, True, "face_exists", True]
    assert stored.person_id in outcomes[0].detail
    assert [person.person for person in client.people.list()] == ["Ada", "Bob"]


def test_a_retry_is_not_refused_for_a_double_who_came_since(client, portraits):
    client.enroll("Ada", portraits[0][0], unique_face=True)
    client.enroll("Ada 2", portraits[0][1])
    assert not client.enroll("Ada", portraits[0][0], unique_face=True).created


def test_of_simultaneous_sign_ups_with_one_face_only_one_gets_in(client, portraits):
    def sign_up(number):
        return client.enroll_many([(f"p{number}", portraits[0][0])], unique_face=True)[0]

    with ThreadPoolExecutor(4) as pool:
        outcomes = told(pool.map(sign_up, range(4)))
    assert (outcomes.count(True), outcomes.count("face_exists")) == (1, 3)
