import re
from datetime import UTC, datetime, timedelta

import pytest

from faceodds import Client, Embedding, errors
from faceodds.limits import MAX_PAGE_SIZE
from tests.support.assets import weights_folder

LONG_AGO = datetime(2001, 2, 3, tzinfo=UTC)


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


def sort_photos(client, photos):
    """The same for sightings and their groups."""
    (first,) = client.sightings.add("0", photos[0], seen_at=LONG_AGO).sightings
    added = client.sightings.add_each([("1", photos[1]), ("\udcff", b""), ("2", photos[2])])
    second, refused, third = added
    ids = [first.sighting_id, second.sightings[0].sighting_id, third.sightings[0].sighting_id]
    assert refused.code == "invalid_field"
    assert list(client.sightings.list(until=LONG_AGO + timedelta(1))) == [first]
    assert client.sightings.get(ids[0]) == first
    assert client.sightings.crop(ids[0]).startswith(b"\xff\xd8")

    grouping = client.groupings.wait(client.groupings.start().grouping_id)
    assert list(client.groupings.list()) == [grouping]
    client.groupings.delete(grouping.grouping_id)
    (group_id,) = (group.group_id for group in client.groups.list(unknown=True))
    assert client.groups.name(group_id, "Grace").group.person == "Grace"
    assert [seen.source for seen in client.sightings.search_person("Grace")] == ["0", "1", "2"]
    assert client.groups.unname(group_id).group.person is None
    apart = client.groups.split(group_id, ids[:1]).group
    assert client.groups.merge(apart.group_id, into=group_id).group.size == 3
    assert client.groups.reject(group_id, ids[:1]).group.size == 2
    assert client.groups.create(ids[:1]).group.size == 1
    assert client.groups.add(group_id, ids[:1]).group.size == 3
    client.edits.undo(next(client.edits.list()).edit_id)
    assert client.groups.get(group_id).size == 2

    client.sightings.delete(ids[0])
    with pytest.raises(errors.InvalidInputError):
        client.sightings.erase(person_id=None, since=LONG_AGO)
    assert client.sightings.move("1", "one").moved == 1
    assert client.sightings.erase(source="one").erased == 1
    assert [seen.source for seen in client.sightings.search(photos[2])] == ["2"]
    assert client.sightings.add_track("door", photos[1:3]).created
    assert client.sightings.erase_face(photos[2]).erased == 2


def test_it_reaches_every_route_of_the_api(client, server, portraits):
    sent = []
    client._service._http.event_hooks["request"].append(sent.append)
    manage_everything(client, portraits[0])
    sort_photos(client.in_gallery(server.new_gallery()), portraits[0])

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


@pytest.mark.thorough
def test_sightings_of_any_number_are_added_and_found(client, portraits):
    found = client.embed(portraits[0][0])
    face = Embedding(found.faces[0].embedding, found.encoder)
    sources = [str(number) for number in range(MAX_PAGE_SIZE + 5)]
    assert all(one.created for one in client.sightings.add_each((s, face) for s in sources))

    assert sorted(seen.source for seen in client.sightings.search(face)) == sorted(sources)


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
