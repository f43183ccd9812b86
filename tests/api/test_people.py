import io
import unicodedata

import pytest
from PIL import Image

from tests.support.photos import encoded, opened
from tests.support.server import body_of, problem_of


def url_of(gallery, enrolled, *, face=False):
    person = f"/v1/galleries/{gallery}/people/{enrolled['person_id']}"
    return f"{person}/faces/{enrolled['face_id']}" if face else person


def candidates(server, gallery, photo):
    (face,) = server.ask("identify", photo, gallery=gallery)["faces"]
    return [candidate["person"] for candidate in face["candidates"]]


def labels(server, gallery, **query):
    page = body_of(server.http.get(f"/v1/galleries/{gallery}/people", params=query))
    return [person["person"] for person in page["items"]]


def sizes(server, gallery):
    found = body_of(server.http.get(f"/v1/galleries/{gallery}"))
    return found["people"], found["faces"]


@pytest.fixture
def pair(server, gallery, portraits):
    return [
        server.ask("enroll", portraits[number][0], person=label, gallery=gallery)
        for number, label in enumerate("ab")
    ]


@pytest.mark.parametrize(
    "label",
    [
        "Zoë Ñandú",
        "山田 太郎",
        "محمد",
        "a/b\\c",
        "[x] (y) {z}",
        'O\'Neil "Bob"',
        "100%_?#&",
        "..",
        "👩‍🔬",
    ],
)
def test_any_label_can_be_enrolled_found_renamed_and_deleted(server, gallery, portraits, label):
    decomposed = f"  {unicodedata.normalize('NFD', label)} "
    enrolled = server.ask("enroll", portraits[0][0], person=decomposed, gallery=gallery)
    assert enrolled["person"] == label
    assert server.ask("verify", portraits[0][1], person=label, gallery=gallery)["match"]
    assert labels(server, gallery, person=decomposed) == [label]
    body_of(server.http.patch(url_of(gallery, enrolled), json={"person": label * 2}))
    assert candidates(server, gallery, portraits[0][1]) == [label * 2]
    assert server.http.delete(url_of(gallery, enrolled)).status_code == 204
    assert candidates(server, gallery, portraits[0][1]) == []
    assert sizes(server, gallery) == (0, 0)


def test_people_are_paged_and_searched(server, gallery, portraits):
    embedded = server.ask("embed", portraits[0][0])
    names = ["Ada", "ada", "Émile", "50%", "Grace"]
    items = [{"person": name, "embedding": embedded["faces"][0]["embedding"]} for name in names]
    batch = {"gallery": gallery, "encoder": embedded["encoder"], "items": items}
    body_of(server.http.post("/v1/enroll/batch", json=batch))
    seen, query = [], {"limit": 2}
    for _ in range(3):
        page = body_of(server.http.get(f"/v1/galleries/{gallery}/people", params=query))
        seen += [person["person"] for person in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert (seen, query["cursor"]) == (names, None)
    assert labels(server, gallery, search="AD") == ["Ada", "ada"]
    assert labels(server, gallery, search="émi") == ["Émile"]
    assert labels(server, gallery, search="%") == ["50%"]
    assert labels(server, gallery, search="\u200b") == []


def test_a_rename_to_a_taken_label_is_refused(server, gallery, pair):
    reply = server.http.patch(url_of(gallery, pair[0]), json={"person": "b"})
    assert problem_of(reply) == (409, "person_exists")
    assert labels(server, gallery) == ["a", "b"]


def test_a_merge_keeps_every_face(server, gallery, pair, portraits):
    server.http.patch(url_of(gallery, pair[1]), json={"metadata": {"desk": 2}})
    merge = f"{url_of(gallery, pair[0])}/merge"
    merged = body_of(server.http.post(merge, json={"person_id": pair[1]["person_id"]}))
    assert (merged["faces"], merged["metadata"]) == (2, {"desk": 2})
    assert candidates(server, gallery, portraits[1][1]) == ["a"]
    assert sizes(server, gallery) == (1, 2)
    with_self = server.http.post(merge, json={"person_id": pair[0]["person_id"]})
    assert problem_of(with_self) == (409, "same_person")


def test_a_suspended_person_never_matches(server, gallery, pair, portraits):
    def state(suspended):
        server.http.patch(url_of(gallery, pair[0]), json={"suspended": suspended})
        verdict = server.ask("verify", portraits[0][1], person="a", gallery=gallery)
        return verdict["match"], candidates(server, gallery, portraits[0][1])

    assert state(True) == (False, ["b"])
    assert state(False) == (True, ["a", "b"])


def test_a_face_can_be_moved_and_deleted(server, gallery, pair, portraits):
    target = {"person_id": pair[1]["person_id"]}
    moved = body_of(server.http.patch(url_of(gallery, pair[0], face=True), json=target))
    assert candidates(server, gallery, portraits[0][1]) == ["b"]
    assert problem_of(server.http.get(url_of(gallery, pair[0], face=True))) == (404, "unknown_face")
    faceless = server.send("verify", portraits[0][1], person="a", gallery=gallery)
    assert problem_of(faceless) == (409, "person_has_no_faces")
    assert server.http.delete(url_of(gallery, moved, face=True)).status_code == 204
    left = body_of(server.http.get(f"{url_of(gallery, moved)}/faces"))["items"]
    assert [face["face_id"] for face in left] == [pair[1]["face_id"]]
    assert sizes(server, gallery) == (2, 1)


def test_a_crop_has_no_exif_and_a_gallery_can_give_crops_up(server, gallery, portraits):
    exif = Image.Exif()
    exif[0x010F] = "Telltale Cameras"
    photo = encoded(opened(portraits[0][0]), "JPEG", exif=exif)
    face = url_of(gallery, server.ask("enroll", photo, person="a", gallery=gallery), face=True)
    crop = server.http.get(f"{face}/crop")
    assert Image.open(io.BytesIO(crop.content)).format == "JPEG"
    assert b"Telltale" not in crop.content
    assert crop.headers["cache-control"] == "no-store"
    server.http.patch(f"/v1/galleries/{gallery}", json={"keep_crops": False})
    later = server.ask("enroll", portraits[1][0], person="b", gallery=gallery)
    for url in (face, url_of(gallery, later, face=True)):
        assert problem_of(server.http.get(f"{url}/crop")) == (404, "no_crop")


def test_galleries_do_not_see_each_other(server, gallery, pair, portraits):
    other = server.new_gallery()
    assert candidates(server, other, portraits[0][1]) == []
    assert problem_of(server.http.delete(url_of(other, pair[0]))) == (404, "unknown_person")


def test_a_gallery_can_be_renamed_merged_and_deleted(server, gallery, pair, portraits):
    renamed, other = f"{gallery}-2", server.new_gallery()
    body_of(server.http.patch(f"/v1/galleries/{gallery}", json={"name": renamed}))
    assert problem_of(server.http.get(f"/v1/galleries/{gallery}")) == (404, "unknown_gallery")
    clash = server.ask("enroll", portraits[2][0], person="a", gallery=other)
    merge = f"/v1/galleries/{other}/merge"
    assert problem_of(server.http.post(merge, json={"gallery": renamed})) == (409, "person_exists")
    server.http.patch(url_of(other, clash), json={"person": "c"})
    assert body_of(server.http.post(merge, json={"gallery": renamed}))["people"] == 3
    assert candidates(server, other, portraits[1][1])[0] == "b"
    assert server.http.get(f"/v1/galleries/{renamed}").status_code == 404
    assert server.http.delete(f"/v1/galleries/{other}").status_code == 204
    body_of(server.http.post("/v1/galleries", json={"name": other}))
    assert candidates(server, other, portraits[1][1]) == []


def test_the_default_gallery_keeps_its_name(server):
    renamed = server.http.patch("/v1/galleries/default", json={"name": "main"})
    assert problem_of(renamed) == (409, "default_gallery")
    again = server.http.post("/v1/galleries", json={"name": "default"})
    assert problem_of(again) == (409, "gallery_exists")
