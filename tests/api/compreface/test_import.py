import uuid

import pytest

from faceodds import Client
from tests.support.listener import listener
from tests.support.photos import blank
from tests.support.server import Server


def faces_by_person(client):
    return {person.person: person.faces for person in client.people.list()}


@pytest.fixture
def copy_from(faceodds, gallery, tmp_path):
    def run(url, key="old-key", *options):
        journal = ("--journal", tmp_path / "journal")
        return faceodds(
            "import-compreface", url, "--key", key, "--gallery", gallery, *journal, *options
        )

    return run


@pytest.fixture
def old_server(portraits):
    """Five examples. `photos` holds the reply to each one's download, for a test to change."""
    examples = {str(uuid.uuid4()): ("Ada", photo) for photo in portraits[0][:3]}
    examples |= {str(uuid.uuid4()): ("Grace", photo) for photo in portraits[1][:2]}
    faces = [{"image_id": key, "subject": subject} for key, (subject, _) in examples.items()]

    def reply(request):
        if request.path.endswith("/subjects"):
            return 200, {"subjects": ["Ada", "Grace", "Nobody"]}
        if request.path.endswith("/img"):
            return old.photos[request.path.split("/")[-2]]
        return 200, {"faces": faces, "total_pages": 1, "total_elements": old.total}

    with listener(reply) as old:
        old.photos = {key: (200, photo.read_bytes()) for key, (_, photo) in examples.items()}
        old.total = len(examples)
        yield old


def downloads(old):
    fetched = [request.path.split("/")[-2] for request in old.requests if "/img" in request.path]
    old.requests.clear()
    return fetched


def test_one_faceodds_is_copied_to_another(copy_from, client, portraits, tmp_path, weights_dir):
    names = ["Ada", "Grace/Hopper", "Zoë & Co?"]
    with Server(tmp_path / "old", "--weights-dir", weights_dir) as old:
        Client(old.url, old.key).enroll_many(
            (name, photos[number])
            for number in range(4)
            for name, photos in zip(names, portraits[:3], strict=True)
        )
        run = copy_from(old.url, old.key, "--page-size", 5)
        refused = copy_from(old.url, str(uuid.uuid4()))

    assert run[:2] == (0, "Enrolled 12 faces of 3 people; 0 already there; 0 not used.\n")
    assert faces_by_person(client) == dict.fromkeys(names, 4)
    found = client.identify_each(photos[6] for photos in portraits[:4])
    assert [(m := one.faces[0].match) and m.person for one in found] == [*names, None]
    assert (refused.status, f"{old.url} says: The API key" in refused.err) == (3, True)


def test_it_reports_what_it_cannot_take_and_fetches_only_that_again(copy_from, client, old_server):
    whole = dict(old_server.photos)
    _, unkept, faceless, broken, _ = whole
    old_server.photos[unkept], old_server.photos[faceless] = (200, b""), (200, blank())
    old_server.photos[broken] = (500, {"message": "Disk \x1b[31merror", "code": 0})

    first = copy_from(old_server.url)

    assert first[:2] == (4, "Enrolled 2 faces of 2 people; 0 already there; 3 not used.\n")
    assert f"image {unkept} of Ada: The server has not kept" in first.err
    assert f"image {faceless} of Ada: No face" in first.err
    assert f"image {broken} of Grace: {old_server.url} says: Disk \\x1b[31merror" in first.err
    assert "Nobody has no photos" in first.err
    assert len(downloads(old_server)) == 5

    old_server.photos = whole
    second = copy_from(old_server.url)
    assert second[:2] == (0, "Enrolled 3 faces of 2 people; 2 already there; 0 not used.\n")
    assert downloads(old_server) == [unkept, faceless, broken]
    assert faces_by_person(client) == {"Ada": 3, "Grace": 2}


def test_the_journal_is_never_trusted_over_the_gallery(copy_from, client, old_server, tmp_path):
    copy_from(old_server.url)
    client.people.delete(client.people.find("Grace").person_id)
    assert copy_from(old_server.url).out.startswith("Enrolled 2 faces of 1 person; 3 already")

    (tmp_path / "journal").write_bytes(b"\xff damaged")
    assert copy_from(old_server.url).out.startswith("Enrolled 0 faces of 0 people; 5 already")


def test_photos_that_the_pages_left_out_are_no_success(copy_from, old_server):
    old_server.total += 2
    run = copy_from(old_server.url)
    assert (run.status, "left out 2 photos" in run.err) == (4, True)


def test_the_old_server_is_only_read_and_gets_only_its_own_key(copy_from, old_server, server):
    assert copy_from(old_server.url).status == 0
    for request in old_server.requests:
        assert (request.command, request.headers["x-api-key"]) == ("GET", "old-key")
        assert server.key not in str(request.headers)
