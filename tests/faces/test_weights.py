"""The hub is a stand-in on loopback here."""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import chain, cycle, repeat

import httpx
import pytest
from huggingface_hub import constants

from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.runtime import download
from faceodds.faces.runtime.weights import read_weights
from tests.support.hub import PROXY_VARIABLES, refuse, serve, socks_proxy, stall, stand_in_hub
from tests.support.server import free_port

LOAD = """
import pathlib, sys
def refuse(event, _):
    if event.startswith(("socket.connect", "socket.getaddrinfo", "os.fork", "subprocess")):
        print(event)
        raise OSError(event)
sys.addaudithook(refuse)
from faceodds.faces.detectors.yunet.detector import load_yunet
load_yunet(pathlib.Path(sys.argv[1]))
print([name for name in sys.modules if "telemetry" in name])
"""


@pytest.fixture
def hub(weights_dir, tmp_path, monkeypatch):
    """The download's waits are cut short. `tests/service/test_fallback.py` has the real ones."""
    for name in PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(download, "_PAUSES", (0, 0, 0))
    with stand_in_hub(weights_dir) as hub:
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        for cache in ("HF_ASSETS_CACHE", "HF_HUB_CACHE"):
            monkeypatch.setattr(constants, cache, str(tmp_path))
        yield hub


def fetch():
    assert YUNET.matches(read_weights(YUNET, None))


def ranges(hub):
    return [headers["Range"] for path, headers in hub.requests if path.startswith("/blob")]


def test_a_download_shows_progress_tells_nothing_and_is_made_once(hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_TOKEN", "secret")
    fetch()
    fetch()
    assert "100%" in capsys.readouterr().err
    paths = [path for path, _ in hub.requests]
    assert paths == [httpx.URL(YUNET.url).path, f"/blob/{YUNET.filename}"]
    for _, headers in hub.requests:
        assert "Authorization" not in headers
        assert "hf_hub" not in headers["User-Agent"]


def test_a_damaged_cache_is_downloaded_again(hub, tmp_path):
    fetch()
    (cached,) = tmp_path.rglob(YUNET.filename)
    cached.write_bytes(b"damaged")
    fetch()
    assert YUNET.matches(cached.read_bytes())


def test_another_file_from_the_hub_is_refused_and_not_kept(hub, tmp_path):
    hub.files[YUNET.filename] = bytes(YUNET.size)
    with pytest.raises(SetupError, match="SHA-256"):
        fetch()
    assert not list(tmp_path.iterdir())


def test_a_link_that_keeps_dropping_is_resumed_for_as_long_as_it_gains(hub):
    hub.faults = repeat(partial(serve, cut_after=25_000))
    fetch()
    assert ranges(hub) == [None, *(f"bytes={n * 25_000}-" for n in range(1, 5))]


def test_a_server_that_cannot_resume_starts_over(hub):
    hub.faults = chain([serve, partial(serve, cut_after=9)], repeat(partial(serve, resumes=False)))
    fetch()
    assert ranges(hub) == [None, "bytes=9-"]


@pytest.mark.parametrize("begun_right", [True, False])
def test_the_next_download_goes_on_where_a_failed_one_ended(hub, begun_right):
    right = hub.files[YUNET.filename]
    hub.files[YUNET.filename] = right if begun_right else bytes(YUNET.size)
    hub.faults = iter([serve, partial(serve, cut_after=1000), refuse(403)])
    with pytest.raises(SetupError):
        fetch()
    hub.files[YUNET.filename] = right
    fetch()
    assert ranges(hub)[1:] == (["bytes=1000-"] if begun_right else ["bytes=1000-", None])


@pytest.mark.parametrize(
    ("fault", "tries", "cause"),
    [
        (refuse(403), 1, "403"),
        (refuse(503), 4, "503"),
        (refuse(429, Retry_After=3600), 1, "429"),
        (stall(5), 4, "ReadTimeout"),
    ],
)
def test_a_hub_that_stays_shut_is_given_up_with_the_way_out(hub, monkeypatch, fault, tries, cause):
    if cause == "ReadTimeout":
        monkeypatch.setattr(download, "_TIMEOUT", httpx.Timeout(5, read=0.1))
    hub.faults = repeat(fault)
    with pytest.raises(SetupError, match=f"{cause}.*{YUNET.url}.*--weights-dir"):
        fetch()
    assert len(hub.requests) == tries


def test_a_trickle_is_given_up(hub, monkeypatch):
    monkeypatch.setattr(download, "_HEAD_START_SECONDS", 0.1)
    hub.faults = cycle([serve, partial(serve, cut_after=1)])
    with pytest.raises(SetupError, match="too slowly"):
        fetch()


def test_a_slow_link_may_take_longer_than_every_fixed_wait(hub, monkeypatch):
    def slowly(request):
        content = hub.files[YUNET.filename]
        request.answer(200)
        for start in range(0, len(content), 30_000):
            request.wfile.write(content[start : start + 30_000])
            time.sleep(0.1)

    for name in ("_HEAD_START_SECONDS", "_PATIENCE_SECONDS"):
        monkeypatch.setattr(download, name, 0.1)
    hub.faults = iter([slowly])
    fetch()
    assert len(hub.requests) == 1


def test_offline_mode_opens_no_connection(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SetupError, match="HF_HUB_OFFLINE"):
        fetch()
    assert not hub.requests


def test_a_socks_proxy_carries_the_download(hub, monkeypatch):
    with socks_proxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        fetch()
    assert set(proxy.requests) == {hub.server_port}


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "http"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(hub, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{free_port()}")
    with pytest.raises(SetupError, match="ALL_PROXY") as raised:
        fetch()
    assert "hunter2" not in raised.value.detail


def test_a_stale_certificate_file_does_not_stop_the_download(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    fetch()


def test_a_folder_must_hold_the_published_file(tmp_path):
    with pytest.raises(SetupError, match=YUNET.filename):
        read_weights(YUNET, tmp_path)
    (tmp_path / YUNET.filename).write_bytes(b"something else")
    with pytest.raises(SetupError, match="SHA-256"):
        read_weights(YUNET, tmp_path)


def test_openvino_opens_no_connection_and_leaves_nothing_at_home(weights_dir, tmp_path):
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    command, environment = [sys.executable, "-c", LOAD, weights_dir], {"HOME": tmp_path, **kept}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.stdout == "[]\n", result.stderr
    assert not list(tmp_path.iterdir())
