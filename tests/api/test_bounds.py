"""No request takes more than its share of time, memory or the queue."""

import json
import select
import signal
import socket
import time
from contextlib import suppress

import pytest

from faceodds import Client, limits
from faceodds.api.admission import Room
from faceodds.errors import UnavailableError
from tests.support import costly
from tests.support.costly import MB, code_from, in_progress, searches, wait_until
from tests.support.photos import as_base64
from tests.support.server import Server, body_of, problem_of


@pytest.fixture
def key(server):
    return server.new_key("identify")["key"]


def added_by(server, send):
    """The codes, and how far the request raised the service's memory."""
    before = costly.reset_peak(server)
    return send(), costly.memory(server) - before


def test_stalled_uploads_take_only_their_keys_share(server, key, portraits):
    with costly.stalled_uploads(server, key, 256) as uploads:
        wait_until(lambda: len(select.select(uploads, [], [], 0)[0]) == 64)
        assert {code_from(one) for one in select.select(uploads, [], [], 0)[0]} == {"busy"}
        assert server.ask("identify", portraits[0][0])["faces"]
    wait_until(lambda: in_progress(server) == 0)
    assert server.ask("identify", portraits[0][0], key=key)["faces"]


def test_several_greedy_keys_still_leave_room():
    room = Room(256)
    for key in "abc":
        with suppress(UnavailableError):
            for _ in range(256):
                room.take(key, 1)
    assert room.taken == 192 + 48 + 12
    room.take("d", 1)


def test_a_damaged_batch_holds_no_pixels(server, key):
    codes, added = added_by(server, lambda: costly.damaged_batch(server, key, 10))
    assert codes == {"damaged_image"}
    assert added < 300 * MB  # Ten of them take 480.


def test_a_huge_photo_that_is_damaged_is_refused_undecoded(server, key):
    size = (8000, 5000)
    photos = [costly.png(*size, truncated=True), costly.png(*size, last_filter=9)]
    photos.append(costly.truncated_jpeg(size, progressive=True))
    replies, added = added_by(server, lambda: [server.send("detect", p, key=key) for p in photos])
    assert set(map(problem_of, replies)) == {(422, "damaged_image")}
    assert added < 50 * MB  # Decoding one takes 120 or more.
    assert server.ask("detect", costly.png(6000, 5000, 1))["faces"] == []


@pytest.mark.parametrize(
    ("count", "code"), [(300_000, "invalid_field"), (1_000_000, "request_too_large")]
)
def test_unknown_keys_cost_no_error_each(server, key, count, code):
    codes, added = added_by(server, lambda: costly.unknown_keys(server, key, count))
    assert codes == {code}
    assert added < 100 * MB


@pytest.mark.parametrize("send", [costly.nested_json, lambda *to: costly.wide_text(*to, 43 * MB)])
def test_json_that_would_swell_is_refused_unparsed(server, key, send):
    codes, added = added_by(server, lambda: send(server, key))
    assert codes == {"request_too_large"}
    assert added < 150 * MB


def test_a_reply_past_the_limit_is_refused_before_it_is_built(server, gallery, key, portraits):
    photo = portraits[0][0]
    costly.fill_with_bulky_people(server, gallery, photo, 140)
    codes, added = added_by(server, lambda: costly.huge_reply(server, key, gallery, photo))
    assert codes == {"reply_too_large"}
    assert added < limits.MAX_REPLY_BYTES
    with Client(server.url, server.key, gallery=gallery) as client:  # It sends them in halves.
        found = client.identify_each([photo] * 35, limit=1000)
        assert [len(one.faces[0].candidates) for one in found] == [140] * 35


def test_a_batch_stops_when_its_caller_leaves(server, key, portraits):
    before = searches(server)
    with costly.abandoned_batches(server, key, portraits[0][0], 2):
        pass
    wait_until(lambda: in_progress(server) == 0)
    assert searches(server) - before < 500  # of 2,000


def test_headers_have_a_limit(server):
    assert costly.endless_headers(server, MB) == {"headers_too_large"}
    cookies = {"Cookie": "a" * (limits.MAX_HEADER_BYTES - 1000)}
    for _ in range(3):
        assert server.http.get("/health/live", headers=cookies).status_code == 200


@pytest.mark.parametrize(("sent", "answered"), [(5, 5), (1000, 0)])
def test_pipelining_has_a_limit(server, sent, answered):
    request, received = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n", b""
    with costly.connect(server) as connection, suppress(ConnectionError):
        connection.sendall(
            (request + b"\r\n") * (sent - 1) + request + b"Connection: close\r\n\r\n"
        )
        while more := connection.recv(65536):
            received += more
    assert received.count(b"200 OK") == answered


def test_a_reply_that_is_not_read_keeps_its_place(server, gallery, portraits):
    costly.fill_with_bulky_people(server, gallery, portraits[0][0], 20)
    item = {"image": as_base64(portraits[0][0]), "limit": 20}
    body = json.dumps({"gallery": gallery, "items": [item] * 30}).encode()
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.connect(("127.0.0.1", server.port))
        reader.sendall(costly.head("/v1/identify/batch", server.key, len(body)) + body)
        assert reader.recv(12) == b"HTTP/1.1 200"
        assert in_progress(server) == 1
    wait_until(lambda: in_progress(server) == 0)


@pytest.mark.parametrize("query", ["label=Ada", "person=Ada&person=Bob", "limit=1&curser=2"])
def test_a_query_that_is_not_understood_is_refused(server, gallery, query):
    reply = server.http.get(f"/v1/galleries/{gallery}/people?{query}")
    assert problem_of(reply) == (422, "invalid_field")
    assert problem_of(server.http.delete(f"/v1/galleries/{gallery}?{query}"))[0] == 422


def test_the_dialect_ignores_an_unknown_query(server):
    reply = server.http.get("/api/v1/recognition/subjects?a=1", headers={"x-api-key": server.key})
    assert "subjects" in body_of(reply)


def test_requests_and_shutdown_have_deadlines(tmp_path, portraits):
    options = "--model=builtin", "--request-timeout=1.5", "--shutdown-timeout=0"
    items = [{"image": as_base64(portraits[0][0]), "person": str(n)} for n in range(1000)]
    with Server(tmp_path / "data", *options) as server:
        with costly.stalled_uploads(server, server.key, 1) as (upload,):
            slow = server.http.post("/v1/enroll/batch", json={"items": items})
            assert problem_of(slow) == (408, "request_timeout")
            assert code_from(upload) == "request_timeout"
        assert body_of(server.http.get("/v1/galleries/default"))["people"] == 0

        with costly.stalled_uploads(server, server.key, 1) as (upload,):
            wait_until(lambda: in_progress(server) == 1)
            server.process.terminate()
            assert server.process.wait(60) == -signal.SIGTERM
            assert upload.recv(100) == b""  # It was cut off, and did not last until its 408.
        assert "Traceback" not in server.log


@pytest.mark.slow
def test_a_connection_that_never_ends_its_headers_is_cut(server):
    with costly.connect(server) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Slow: ")

        def drip():
            for _ in range(100):
                connection.sendall(b"a")
                time.sleep(1)

        with pytest.raises(ConnectionError):
            drip()
