import json
import socket

import pytest

from faceodds import limits
from tests.support.photos import as_base64, blank, encoded, group, opened
from tests.support.server import body_of, problem_of


@pytest.fixture
def untouched(server, gallery):
    """A gallery that must still be empty after the test."""
    yield gallery
    sizes = body_of(server.http.get(f"/v1/galleries/{gallery}"))
    assert (sizes["people"], sizes["faces"]) == (0, 0)


@pytest.fixture(scope="module")
def embedded(server, portraits):
    reply = server.ask("embed", portraits[0][0])
    return {"embedding": reply["faces"][0]["embedding"], "encoder": reply["encoder"]}


def test_each_bad_photo_is_refused_by_its_own_cause(server, untouched, portraits):
    jpeg = encoded(opened(portraits[0][0]), "JPEG")
    photos = [b"", b"%PDF-1.7 not a photo", jpeg[: len(jpeg) // 2], blank()]
    photos.append(group(portraits[0][0], portraits[1][0]))
    found = [problem_of(server.send("enroll", p, person="a", gallery=untouched)) for p in photos]
    assert all(400 <= status < 500 for status, _ in found)
    assert len({code for _, code in found}) == len(photos)
    assert found[-2:] == [(422, "no_face"), (422, "several_faces")]


@pytest.mark.parametrize(
    ("call", "fields", "expected", "named"),
    [
        ("enroll", {}, (422, "invalid_field"), "person"),
        ("enroll", {"person": " \t"}, (422, "bad_label"), "empty"),
        ("enroll", {"person": "x" * 256}, (422, "bad_label"), "255"),
        ("enroll", {"person": "a\0b"}, (422, "bad_label"), "NUL"),
        ("enroll", {"person": "a", "gallery": "nowhere"}, (404, "unknown_gallery"), "nowhere"),
        ("enroll", {"person": "a", "gallery": ""}, (422, "invalid_field"), "gallery"),
        ("enroll", {"person": "a", "metadata": "{"}, (400, "bad_json"), "metadata"),
        ("enroll", {"person": "a", "metadata": "[1]"}, (422, "invalid_field"), "metadata"),
        ("enroll", {"person": "a", "metadata": '{"a":NaN}'}, (422, "bad_metadata"), "NaN"),
        (
            "enroll",
            {"person": "a", "metadata": json.dumps({"a": "x" * limits.MAX_METADATA_BYTES})},
            (422, "bad_metadata"),
            "limit",
        ),
        ("identify", {"measure": "best"}, (422, "unknown_measure"), "optimal"),
        ("identify", {"limit": 1001}, (422, "invalid_field"), "limit"),
        ("identify", {"max_false_match_rate": "nan"}, (422, "invalid_field"), "max_false"),
        ("identify", {"max_false_match_rat": 1e-9}, (422, "invalid_field"), "max_false_match_rat"),
        ("verify", {"person": "nobody"}, (404, "unknown_person"), "label"),
    ],
)
def test_a_bad_field_is_named(server, untouched, portraits, call, fields, expected, named):
    reply = server.send(call, portraits[0][0], **{"gallery": untouched} | fields)
    assert problem_of(reply) == expected
    assert named in reply.json()["detail"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda numbers: numbers[:-1],
        lambda numbers: [],
        lambda numbers: [float("nan"), *numbers[1:]],
        lambda numbers: [1e300] * len(numbers),
        lambda numbers: [0.0] * len(numbers),
    ],
    ids=["short", "empty", "NaN", "huge", "zero"],
)
def test_a_bad_embedding_is_refused_and_not_repeated(server, untouched, embedded, spoil):
    fields = embedded | {"embedding": spoil(embedded["embedding"])}
    body = json.dumps({"person": "a", "gallery": untouched, **fields})
    reply = server.http.post(
        "/v1/enroll", content=body, headers={"Content-Type": "application/json"}
    )
    assert problem_of(reply) == (422, "bad_embedding")
    assert str(embedded["embedding"][1])[:7] not in reply.text + server.log


@pytest.mark.parametrize("encoder", [None, "sface-0000000000000000"])
def test_another_encoders_embedding_is_refused(server, untouched, embedded, encoder):
    fields = embedded | {"person": "a", "gallery": untouched, "encoder": encoder}
    assert problem_of(server.http.post("/v1/enroll", json=fields)) == (422, "wrong_encoder")


def test_a_path_or_url_is_never_read(server, portraits):
    for text in (str(portraits[0][0]), f"{server.url}/health"):
        assert problem_of(server.http.post("/v1/detect", json={"image": text})) == (
            422,
            "bad_base64",
        )


def test_bodies_that_cannot_be_read_are_told_why(server, portraits):
    photo, post = portraits[0][0].read_bytes(), server.http.post
    as_json, as_form = {"Content-Type": "application/json"}, {"Content-Type": "multipart/form-data"}
    assert problem_of(post("/v1/detect", content=photo)) == (415, "unsupported_body")
    assert problem_of(post("/v1/detect", content=b"{", headers=as_json)) == (400, "bad_json")
    assert problem_of(post("/v1/detect", json=[])) == (422, "invalid_field")
    assert problem_of(post("/v1/detect", json={})) == (422, "missing_image")
    assert problem_of(post("/v1/detect", content=photo, headers=as_form)) == (400, "bad_multipart")
    assert problem_of(post("/v1/detect", files=[("image", photo)] * 2)) == (422, "repeated_field")
    in_query = post("/v1/identify?gallery=staff", files={"image": photo})
    assert problem_of(in_query) == (422, "field_in_query")
    assert problem_of(server.http.get("/v1/nothing")) == (404, "not_found")


def test_the_limits_are_stated_and_held(server, portraits):
    stated = body_of(server.http.get("/v1/model"))["limits"]
    assert (stated["max_photo_bytes"], stated["max_photo_pixels"]) == (32 << 20, 120_000_000)
    largest = encoded(opened(portraits[0][0]), "JPEG").ljust(stated["max_photo_bytes"], b"\0")
    assert (
        len(body_of(server.http.post("/v1/detect", json={"image": as_base64(largest)}))["faces"])
        == 1
    )
    assert server.send("detect", largest + b"\0").status_code == 413
    items = [{}] * (stated["max_batch_items"] + 1)
    assert server.http.post("/v1/identify/batch", json={"items": items}).status_code == 422
    values = {"embedding": [0] * (stated["max_json_values"] + 1)}
    assert problem_of(server.http.post("/v1/identify", json=values)) == (413, "request_too_large")


def status_of_unfinished_request(server, path, headers, body=b""):
    """The reply that comes while the rest of the body is still owed."""
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers]
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        return int(connection.recv(4096).split()[1])


@pytest.mark.parametrize("path", ["/v1/enroll", "/v1/galleries"])
def test_refusals_do_not_wait_for_the_body(server, path):
    key = f"Authorization: Bearer {server.key}"
    chunks = (b"100000\r\n" + b" " * (1 << 20) + b"\r\n") * 50
    assert status_of_unfinished_request(server, path, ["Content-Length: 100"]) == 401
    assert status_of_unfinished_request(server, path, [key, "Content-Length: 999999999"]) == 413
    chunked = [key, "Transfer-Encoding: chunked"]
    assert status_of_unfinished_request(server, path, chunked, chunks) == 413
