import signal

import pytest

from faceodds import Client, FaceoddsError, errors
from faceodds.client.location import Location
from tests.support.listener import listener
from tests.support.server import Server, free_port

HEALTH = {"status": "ok", "model": "sface", "notice": None}
BUSY = {"title": "Service Unavailable", "status": 503, "code": "busy", "detail": "Full."}


def test_it_finds_the_local_service_and_its_key(server, monkeypatch):
    assert Client(data_dir=server.data_dir).model().name == "sface"
    monkeypatch.setenv("FACEODDS_DATA_DIR", str(server.data_dir))
    assert Client().url == server.url
    assert Client(f"{server.url}/").model().name == "sface"


def test_it_takes_the_url_and_key_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("FACEODDS_URL", server.url)
    monkeypatch.setenv("FACEODDS_API_KEY", server.key)
    assert Client().model().name == "sface"


def test_a_key_alone_means_the_usual_port_unless_a_data_directory_is_named(tmp_path):
    assert Location(None, "key", None).url == "http://127.0.0.1:8000"
    with pytest.raises(errors.UnavailableError, match="faceodds serve"):
        Location(None, "key", tmp_path)


def test_the_key_file_goes_to_no_other_server(server, monkeypatch):
    monkeypatch.setenv("FACEODDS_DATA_DIR", str(server.data_dir))
    with listener() as other:
        monkeypatch.setenv("FACEODDS_URL", other.url)
        for client in (Client(), Client(other.url, data_dir=server.data_dir)):
            with pytest.raises(errors.UnauthorizedError, match="FACEODDS_API_KEY"):
                client.model()
    assert other.requests == []


def test_whoever_takes_a_dead_services_port_gets_no_key(tmp_path, weights_dir):
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as dying:
        older = Client(data_dir=dying.data_dir)
        assert older.model().name == "sface"
        dying.stop(signal.SIGKILL)
    with listener(port=dying.port) as newcomer:
        for call in (older.model, lambda: Client(data_dir=dying.data_dir).model()):
            with pytest.raises(errors.UnavailableError, match="No service is running"):
                call()
    assert newcomer.requests == []


def test_a_redirect_is_not_followed():
    with (
        listener() as elsewhere,
        listener(lambda request: (307, b"", ("Location", elsewhere.url))) as first,
        pytest.raises(FaceoddsError, match="307"),
    ):
        Client(first.url, "key").model()
    assert elsewhere.requests == []


def test_a_proxy_gets_remote_traffic_and_no_local_traffic(server, monkeypatch):
    with listener(lambda request: (200, HEALTH)) as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        for url in (server.url, f"http://localhost:{server.port}"):
            assert Client(url, server.key).model().name == "sface"
        assert proxy.requests == []
        Client("http://faces.invalid", "key").health()
    assert [request.path for request in proxy.requests] == ["http://faces.invalid/health"]


def test_it_waits_out_a_rate_limit(server):
    key = server.new_key("identify", rate_limit=60)["key"]
    impatient = Client(server.url, key, retry_for=0)
    with pytest.raises(errors.RateLimitedError) as raised:  # noqa: PT012
        for _ in range(500):
            impatient.galleries.get("default")
    assert raised.value.retry_after == 1
    assert Client(server.url, key).galleries.get("default").name == "default"


def test_it_tries_a_busy_service_again():
    replies = iter([(503, BUSY, ("Retry-After", "1")), (200, HEALTH)])
    with listener(lambda request: next(replies)) as busy:
        assert Client(busy.url, "key").health().status == "ok"
    assert len(busy.requests) == 2


def test_it_does_not_wait_longer_than_it_may():
    with (
        listener(lambda request: (503, BUSY, ("Retry-After", "3600"))) as busy,
        pytest.raises(errors.UnavailableError) as raised,
    ):
        Client(busy.url, "key").health()
    assert (raised.value.code, raised.value.retry_after, len(busy.requests)) == ("busy", 3600, 1)


@pytest.mark.parametrize("status", [200, 404, 502])
def test_another_kind_of_server_is_an_error_of_ours(status):
    with (
        listener(lambda request: (status, b"<html>")) as other,
        pytest.raises(FaceoddsError, match=other.url),
    ):
        Client(other.url, "key").health()


def test_it_says_when_nothing_listens():
    with pytest.raises(errors.UnavailableError) as raised:
        Client(f"http://user:secret@127.0.0.1:{free_port()}", "key").health()
    assert raised.value.code == "no_service"
    assert "secret" not in raised.value.detail


@pytest.mark.parametrize(
    ("call", "code", "is_sent_again"),
    [
        (lambda client: client.keys.create("door"), "busy", True),
        (lambda client: client.keys.create("door"), "database_unavailable", False),
        (lambda client: client.people.delete("id"), "database_unavailable", False),
        (lambda client: client.people.get("id"), "database_unavailable", True),
        (lambda client: client.enroll("Ada", b"photo"), "database_unavailable", True),
    ],
)
def test_a_write_that_may_have_been_done_is_not_sent_again(call, code, is_sent_again, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    replies = iter([(503, BUSY | {"code": code}), (404, b"")])
    with listener(lambda request: next(replies)) as busy, pytest.raises(FaceoddsError) as raised:
        call(Client(busy.url, "key"))
    assert len(busy.requests) == 1 + is_sent_again
    assert is_sent_again or raised.value.code == code


def test_the_fallback_is_mentioned_once_and_sface_never(server, caplog):
    Client(server.url, server.key).health()
    with listener(lambda request: (200, HEALTH, ("Faceodds-Fallback", "builtin"))) as fallback:
        client = Client(fallback.url, "key")
        client.health()
        client.in_gallery("other").health()
    assert caplog.text.count("misses about four") == 1


@pytest.mark.parametrize(("name", "value"), [("SSL_CERT_FILE", "gone"), ("all_proxy", "x://y")])
def test_a_stale_variable_is_an_error_of_ours(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(errors.InvalidInputError, match="cannot be used"):
        Client("https://faces.invalid", "key")
