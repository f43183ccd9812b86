import base64
import json
import socket
import threading

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.broker import Mosquitto, needs_mosquitto, wait_until
from tests.support.listener import listener
from tests.support.videos import Walk, write_video

SECRET = "whsec_" + base64.b64encode(b"0123456789abcdef01234567").decode()


@pytest.fixture(scope="module")
def video(portraits, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "door.mp4"
    return write_video(path, [Walk(portraits[1][1], 0, 0.6)], 0.6)


def test_a_webhook_is_signed_and_tried_again(watch, video, monkeypatch):
    monkeypatch.setenv("FACEODDS_WEBHOOK_SECRET", SECRET)
    statuses = iter([503, 204])
    with listener(lambda request: (next(statuses), b"")) as receiver:
        run, (event,) = watch(video, "--webhook", f"{receiver.url}/hook/t0ken")
    first, second = receiver.requests
    assert run.status == 0
    assert Webhook(SECRET).verify(second.body, dict(second.headers)) == event
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert "t0ken" not in run.err
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(second.body.replace(b'"1"', b'"2"'), dict(second.headers))


@pytest.mark.thorough
def test_with_no_secret_one_is_made_and_a_refusal_is_not_repeated(watch, video, server):
    with listener(lambda request: (404, b"")) as receiver:
        run, _ = watch(video, "--webhook", receiver.url, "--snapshots")
    (request,) = receiver.requests
    secret = (server.data_dir / "webhook-secret").read_text()
    fields = Webhook(secret).verify(request.body, dict(request.headers))
    assert base64.b64decode(fields["image"]).startswith(b"\xff\xd8")
    assert run.status == 4
    assert "answered 404" in run.err
    assert secret not in run.err


@needs_mosquitto
def test_home_assistant_discovers_the_camera_and_hears_its_events(watch, video, tmp_path):
    with Mosquitto(tmp_path) as broker:
        with broker.subscriber() as heard:
            run, (event,) = watch(video, "--mqtt", broker.url, "--name", "Front door")
            wait_until(lambda: heard.get("faceodds/front_door/status") == [b"online", b"offline"])
        with broker.subscriber() as retained:
            wait_until(lambda: len(retained) == 5)
    config = json.loads(retained["homeassistant/event/faceodds_front_door/visit/config"][0])
    (message,) = map(json.loads, heard[config["state_topic"]])
    assert run.status == 0
    assert message == event | {"event_type": "known"}
    assert message["event_type"] in config["event_types"]
    assert retained[config["availability_topic"]] == [b"offline"]
    assert config["state_topic"] not in retained
    assert "faceodds/front_door/image" not in heard


@needs_mosquitto
def test_a_broker_that_refuses_or_is_away_stops_the_start(watch, video, tmp_path):
    with Mosquitto(tmp_path) as broker:
        refused, _ = watch(video, "--mqtt", broker.url.replace("word", "hunter2"))
    away, _ = watch(video, "--mqtt", broker.url)
    assert (refused.status, away.status) == (3, 3)
    assert "refuses" in refused.err
    assert "cannot be reached" in away.err
    assert "hunter2" not in refused.err


@pytest.mark.parametrize("mark", "#/?")
@pytest.mark.parametrize("role", ["source", "--webhook", "--mqtt"])
def test_an_address_whose_host_is_in_doubt_is_not_called(watch, video, role, mark):
    with socket.create_server(("127.0.0.1", 0)) as wrong:
        login = f"127.0.0.1:{wrong.getsockname()[1]}"
        address = f"{'mqtt' if role == '--mqtt' else 'http'}://{login}{mark}hunter2@{login}"
        run, _ = watch(address) if role == "source" else watch(video, role, address)
        wrong.setblocking(False)
        with pytest.raises(BlockingIOError):
            wrong.accept()
    assert run.status == 3
    assert "percent-encode" in run.err
    assert "hunter2" not in run.err


@pytest.mark.thorough
def test_an_event_that_the_broker_never_acknowledges_is_lost(watch, video, monkeypatch):
    monkeypatch.setattr("faceodds.video.mqtt._REPLY_SECONDS", 0.5)
    monkeypatch.setattr("faceodds.video.outbox._CLOSING_SECONDS", 1)
    heard = bytearray()

    def accept_and_say_no_more():
        with broker.accept()[0] as peer:
            peer.recv(4096)
            peer.sendall(b"\x20\x02\x00\x00")  # CONNACK
            while more := peer.recv(4096):
                heard.extend(more)

    with socket.create_server(("127.0.0.1", 0)) as broker:
        (thread := threading.Thread(target=accept_and_say_no_more, daemon=True)).start()
        run, (event,) = watch(video, "--mqtt", f"mqtt://127.0.0.1:{broker.getsockname()[1]}")
        thread.join(10)
    assert run.status == 4
    assert "not acknowledged" in run.err
    assert heard.count(event["visit_id"].encode()) == 1
