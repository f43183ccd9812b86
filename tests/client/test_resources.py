import re

import pytest

from faceodds import Client, Embedding, errors
from faceodds.limits import MAX_PAGE_SIZE
from tests.support.assets import weights_folder


def manage_everything(client, photos):
    """Makes every call that the client has, checking each."""
    name = f"{client.gallery}-b"
    assert client.health().status == "ok"
    assert client.model().default_measure == "optimal"
    assert "faceodds_gallery_faces" in client.metrics()

    assert client.galleries.create(f"{name}0", audit_decisions=True).audit_decisions
    assert client.galleries.update(f"{name}0", name=name).name == name
    assert name in {gallery.name for gallery in client.galleries.list()}
    ada = client.enroll("Ada", photos[0])
    (again,) = client.in_gallery(name).enroll_many([("Ada L.", photos[2])])
    assert client.galleries.merge(name, into=client.gallery).people == 2

    check = client.checks.wait(client.checks.start().check_id)
    (group,) = client.checks.duplicates(check.check_id)
    assert [member.person for member in group.people] == ["Ada", "Ada L."]
    assert list(client.checks.misfits(check.check_id)) == []
    assert list(client.checks.list()) == [check]
    client.checks.delete(check.check_id)
    assert list(client.checks.list()) == []

    assert client.verify("Ada", photos[2]).match
    assert client.compare(photos[0], photos[2]).match
    assert client.detect(photos[0]).faces[0].box == client.embed(photos[0]).faces[0].box
    assert list(client.identify_each([photos[0]])) == [client.identify(photos[0])]
    assert client.identify_track(photos[:3]).frames_used == 3

    assert [person.person for person in client.people.list("l.")] == ["Ada L."]
    client.people.mark_different(ada.person_id, again.person_id)
    assert [person.person for person in client.people.different(ada.person_id)] == ["Ada L."]
    client.people.mark_different(ada.person_id, again.person_id, undo=True)
    assert not client.faces.add(ada.person_id, photos[0]).created
    assert list(client.faces.crops([ada.face_id]).jpegs) == [ada.face_id]
    assert client.people.find(" Ada ") == client.people.get(ada.person_id)
    assert client.people.update(ada.person_id, suspended=True).suspended
    assert client.faces.move(again.person_id, again.face_id, to=ada.person_id).person == "Ada"
    assert client.people.merge(again.person_id, into=ada.person_id).faces == 2
    assert client.faces.crop(ada.person_id, ada.face_id).startswith(b"\xff\xd8")
    client.faces.delete(ada.person_id, ada.face_id)
    assert list(client.faces.list(ada.person_id)) == [
        client.faces.get(ada.person_id, again.face_id)
    ]
    client.people.delete(ada.person_id)
    assert client.galleries.get(client.gallery).people == 0
    assert next(client.audit(client.gallery)).action == "delete_person"

    key = client.keys.create("door", role="identify", galleries=[client.gallery])
    assert client.keys.own().role == "admin"
    client.keys.rotate(client.keys.create("rotated").key_id)
    client.weights.add((weights_folder() / client.weights.list().files[0].filename).read_bytes())
    client.keys.revoke(key.key_id)
    assert next(one for one in client.keys.list() if one.key_id == key.key_id).revoked_at
    client.galleries.delete(client.gallery)
    with pytest.raises(errors.NotFoundError):
        client.galleries.get(client.gallery)


def test_it_reaches_every_route_of_the_api(client, server, portraits):
    sent = []
    client._service._http.event_hooks["request"].append(sent.append)
    manage_everything(client, portraits[0])

    paths = server.http.get("/openapi.json").json()["paths"]
    missed = [
        (method, path)
        for path, operations in paths.items()
        for method in operations
        if not path.startswith(("/api/v1", "/health/"))
        and not any(
            request.method == method.upper()
            and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), request.url.path)
            for request in sent
        )
    ]
    assert missed == []


def test_lists_turn_their_own_pages(client, portraits):
    found = client.embed(portraits[0][0])
    face = Embedding(found.faces[0].embedding, found.encoder)
    labels = [f"person {number}" for number in range(MAX_PAGE_SIZE + 5)]
    client.enroll_many(((label, face) for label in labels), parallel=1)

    assert [person.person for person in client.people.list()] == labels


@pytest.mark.parametrize("person_id", ["..", "", ".", "../..", "a/../..", "a?b"])
def test_a_wrong_id_cannot_reach_another_route(client, portraits, person_id):
    client.enroll("Ada", portraits[0][0])
    with pytest.raises(errors.InvalidInputError):
        client.people.delete(person_id)
    assert client.galleries.get(client.gallery).people == 1


def test_in_gallery_leaves_the_first_client_where_it_was(server, gallery):
    with Client(server.url, server.key) as client:
        assert (client.in_gallery(gallery).gallery, client.gallery) == (gallery, "default")
