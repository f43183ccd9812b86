"""What a page needs in order to show faces and errors truly."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from faceodds import Client
from faceodds.errors import NotFoundError
from tests.support.photos import blank, group, opened, turned
from tests.support.server import body_of, problem_of


@pytest.mark.parametrize("format", ["WEBP", "TIFF", "JPEG"])
def test_a_preview_is_the_upright_photo_that_the_boxes_refer_to(server, portraits, format):
    upright = opened(io.BytesIO(group(portraits[0][0], portraits[1][0])))
    preview = server.ask("detect", turned(upright, format), preview=260)["preview"]
    shown = opened(io.BytesIO(base64.b64decode(preview["jpeg"])))
    assert ((preview["width"], preview["height"]), shown.size) == (upright.size, (260, 160))
    assert np.abs(np.int16(shown) - upright.resize(shown.size, Image.Resampling.BOX)).mean() < 3


def test_a_preview_comes_only_when_asked_for_and_needs_no_face(server):
    assert server.ask("detect", blank())["preview"] is None
    assert server.ask("detect", blank(), preview=2048)["preview"]["width"] == 200


def test_a_face_added_by_id_follows_a_rename_and_makes_nobody(server, gallery, portraits):
    with Client(server.url, server.key, gallery=gallery) as client:
        first = client.enroll("Ada", portraits[0][0])
        client.people.update(first.person_id, person="Lovelace")
        added = client.faces.add(first.person_id, portraits[0][1])
        assert (added.person, added.person_id) == ("Lovelace", first.person_id)

        faces = [first.face_id, added.face_id]
        crops = client.faces.crops([*faces, first.person_id]).jpegs
        assert {face: base64.b64decode(jpeg) for face, jpeg in crops.items()} == {
            face: client.faces.crop(first.person_id, face) for face in faces
        }
        assert client.in_gallery(server.new_gallery()).faces.crops(faces).jpegs == {}

        client.people.delete(first.person_id)
        with pytest.raises(NotFoundError):
            client.faces.add(first.person_id, portraits[0][2])
        assert list(client.people.list()) == []


def test_an_error_gives_its_hint_its_fields_and_its_person_as_data(server, gallery, portraits):
    ada, bob = portraits[:2]
    several = server.send("enroll", group(ada[0], bob[0]), person="Ada", gallery=gallery).json()
    assert several["hint"] == "choose_face"
    assert several["detail"] == f"{several['cause']}, or set face to largest or central."

    known = server.ask("enroll", ada[0], person="Ada", gallery=gallery)
    again = server.send("enroll", ada[1], person="King", gallery=gallery, unique_face=True)
    assert problem_of(again) == (409, "face_exists")
    assert again.json()["person_id"] == known["person_id"]

    bad = server.http.post("/v1/keys", json={"name": "x", "rate_limit": 0}).json()
    assert list(bad["faults"]) == ["body.rate_limit"]


def test_the_needed_score_agrees_with_the_verdict_on_both_sides_of_the_limit(server, portraits):
    def compared(other, **fields):
        found = server.ask("compare", portraits[0][0], other=other, explain=True, **fields)
        return found, found["explanation"]["needed_score"]

    found, _ = compared(portraits[0][1])
    for factor in (0.9, 1.1):
        rate = factor * found["false_match_rate"]
        close, needed = compared(portraits[0][1], max_false_match_rate=rate)
        assert close["match"] == (close["score"] >= needed) == (factor > 1)
    stranger, needed = compared(portraits[1][0])
    assert stranger["score"] < needed


def test_people_are_sorted_by_name_across_pages(server, gallery, portraits):
    for label in ("Zoe", "émile", "Adam"):
        server.ask("enroll", portraits[0][0], person=label, gallery=gallery)
    path, query = f"/v1/galleries/{gallery}/people", {"order": "name", "limit": 2}
    first = body_of(server.http.get(path, params=query))
    server.http.delete(f"{path}/{first['items'][1]['person_id']}")
    rest = body_of(server.http.get(path, params=query | {"cursor": first["next_cursor"]}))
    assert [one["person"] for one in first["items"] + rest["items"]] == ["Adam", "émile", "Zoe"]
