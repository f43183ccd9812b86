"""Restarts, several workers, overload and shutdown."""

import http.client
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.support.photos import as_base64
from tests.support.server import Server, bearer, body_of, problem_of


@pytest.mark.parametrize(
    ("model", "least"), [("sface", 0.99), pytest.param("builtin", 0.8, marks=pytest.mark.thorough)]
)
def test_orl_is_recognised_alike_in_parallel_and_after_a_restart(
    tmp_path, weights_dir, orl, model, least
):
    probes = [(person, photo) for person, photos in orl.items() for photo in photos[1:]]

    def identify(probe):
        return server.ask("identify", probe[1], face="largest")["faces"]

    options = ("--model", model, "--weights-dir", weights_dir)
    with Server(tmp_path / "data", *options) as server, ThreadPoolExecutor(8) as pool:
        for person, photos in orl.items():
            server.ask("enroll", photos[0], person=person, check_quality=False)
        answers = list(pool.map(identify, probes))
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as server:
        assert [identify(probe) for probe in probes[::5]] == answers[::5]
    firsts = [faces[0]["candidates"][0]["person"] if faces else None for faces in answers]
    right = sum(first == person for first, (person, _) in zip(firsts, probes, strict=True))
    assert right / len(probes) >= least
    assert model == "builtin" or None not in firsts


@pytest.mark.thorough
def test_two_workers_never_give_a_stale_answer(tmp_path, weights_dir, portraits):
    with Server(tmp_path / "data", "--weights-dir", weights_dir, "--workers", 2) as server:
        readers = connections_to_both_workers(server)

        def matches(photo):
            replies = (reader.post("/v1/identify", files={"image": photo}) for reader in readers)
            return [(body_of(reply)["faces"][0]["match"] or {}).get("person") for reply in replies]

        for number, photos in enumerate(portraits):
            probe = photos[0].read_bytes()
            enrolled = server.ask("enroll", photos[0], person=number)
            assert matches(probe) == [str(number)] * 2
            server.http.delete(f"/v1/galleries/default/people/{enrolled['person_id']}")
            assert matches(probe) == [None, None]

        key = server.new_key("identify")
        for expected in (200, 401):
            for reader in readers:
                assert reader.get("/v1/model", headers=bearer(key["key"])).status_code == expected
            server.http.delete(f"/v1/keys/{key['key_id']}")
        pooled = (
            f'faceodds_decisions_total{{call="identify",outcome="match"}} {2 * len(portraits)}.0'
        )
        assert pooled in server.http.get("/metrics").text


def connections_to_both_workers(server):
    """Each worker keeps its own rate limits, which tells them apart."""
    once = bearer(server.new_key("identify", rate_limit=1)["key"])
    found, deadline = [], time.monotonic() + 50
    while len(found) < 2 and time.monotonic() < deadline:
        limits = httpx.Limits(keepalive_expiry=60)
        client = httpx.Client(
            base_url=server.url,
            headers=bearer(server.key),
            limits=limits,
            trust_env=False,
            timeout=60,
        )
        if client.get("/v1/model", headers=once).status_code == 200:
            found.append(client)
        else:
            client.close()
    assert len(found) == 2
    return found


def test_a_full_queue_answers_503_and_sigterm_finishes_what_is_in_flight(tmp_path, portraits):
    body = json.dumps({"image": as_base64(portraits[0][0]), "person": "a"}).encode()
    with (
        Server(tmp_path / "data", "--model=builtin", "--queue-size=1") as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as slow,
    ):
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        slow.request("POST", "/v1/enroll", body[:100], headers | bearer(server.key))
        server.http.get("/health")
        refused = server.http.get("/v1/model")
        assert problem_of(refused) == (503, "busy")
        assert int(refused.headers["retry-after"]) > 0

        server.process.send_signal(signal.SIGTERM)
        wait_until_it_refuses_connections(server)
        slow.send(body[100:])
        assert slow.getresponse().status == 201
        server.process.wait(60)


def wait_until_it_refuses_connections(server):
    for _ in range(1000):
        try:
            server.http.get("/health/live")
        except httpx.TransportError:
            return
        time.sleep(0.02)
    pytest.fail("The service kept taking connections.")
