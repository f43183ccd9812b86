"""A suspension cannot be undone unnoticed."""

import pytest

from faceodds import Client, errors


@pytest.fixture
def client(server, gallery, portraits):
    """Ada is suspended."""
    with Client(server.url, server.key, gallery=gallery) as client:
        ada = client.enroll("Ada", portraits[0][0])
        client.enroll("Bob", portraits[1][0])
        client.people.update(ada.person_id, suspended=True)
        yield client


def groups_found(client):
    check = client.checks.wait(client.checks.start().check_id)
    groups = client.checks.duplicates(check.check_id)
    return check.people, [[(one.person, one.suspended) for one in g.people] for g in groups]


def test_enrollment_names_a_suspended_person_before_any_other(client, portraits):
    assert client.enroll("Ada", portraits[0][2]).also_matches is None
    assert client.enroll("Carol", portraits[2][0]).also_matches is None
    for alias in ("Alias", "Another"):
        also = client.enroll(alias, portraits[0][1]).also_matches
        assert (also.person, also.suspended) == ("Ada", True)
    also = client.enroll("Robert", portraits[1][1]).also_matches
    assert (also.person, also.suspended) == ("Bob", False)


def test_a_suspended_persons_face_is_not_unique(client, portraits):
    with pytest.raises(errors.ConflictError, match=client.people.find("Ada").person_id):
        client.enroll("Alias", portraits[0][1], unique_face=True)


def test_a_check_sees_suspended_people(client, portraits):
    alias = client.enroll("Alias", portraits[0][1])
    assert groups_found(client) == (3, [[("Ada", True), ("Alias", False)]])
    client.people.update(alias.person_id, suspended=True)
    assert groups_found(client) == (3, [[("Ada", True), ("Alias", True)]])


def test_verify_says_why_and_identify_passes_them_over(client, portraits):
    verdict = client.verify("Ada", portraits[0][0])
    assert (verdict.match, verdict.reason) == (False, "suspended")
    (face,) = client.identify(portraits[0][0]).faces
    assert [candidate.person for candidate in face.candidates] == ["Bob"]
