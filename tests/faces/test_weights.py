"""The hub is a loopback server here. Its address is read at import, hence the subprocesses."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.runtime.weights import read_weights

FETCH = """
from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.runtime.weights import read_weights
try:
    print(len(read_weights(YUNET, None)))
except SetupError as error:
    print(error.code, error)
"""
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


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        is_file = self.path == "/blob"
        self.send_response(self.server.status if is_file else 302)
        self.send_header("Location", "/blob")
        self.end_headers()
        if is_file:
            self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(weights_dir):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status = [], 200
        server.content = (weights_dir / YUNET.filename).read_bytes()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def run(script, home, *arguments, **variables):
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment = {"HOME": str(home), **kept, **variables}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def fetch(home, port, **variables):
    return run(FETCH, home, HF_ENDPOINT=f"http://127.0.0.1:{port}", **variables)


def test_a_download_shows_progress_tells_nothing_and_is_made_once(hub, tmp_path):
    first = fetch(tmp_path, hub.server_port, HF_TOKEN="secret")
    assert first.stdout.split() == fetch(tmp_path, hub.server_port).stdout.split() == ["122489"]
    assert "100%" in first.stderr
    paths = [path for path, _ in hub.requests]
    assert paths == [f"/{YUNET.repository}/resolve/main/{YUNET.filename}", "/blob"]
    for _, headers in hub.requests:
        assert "Authorization" not in headers
        assert "hf_hub" not in headers["User-Agent"]


def test_a_damaged_cache_is_downloaded_again(hub, tmp_path):
    fetch(tmp_path, hub.server_port)
    (cached,) = tmp_path.rglob(YUNET.filename)
    cached.write_bytes(b"damaged")
    fetch(tmp_path, hub.server_port)
    assert cached.read_bytes() == hub.content


def test_another_file_from_the_hub_is_refused_and_not_kept(hub, tmp_path):
    hub.content = hub.content[::-1]
    assert fetch(tmp_path, hub.server_port).stdout.startswith("weights_damaged")
    assert not list(tmp_path.rglob(YUNET.filename))


def test_a_refusal_is_not_retried_and_names_the_way_out(hub, tmp_path):
    hub.status = 503
    message = fetch(tmp_path, hub.server_port).stdout
    assert "503" in message
    assert "--weights-dir" in message
    assert len(hub.requests) == 2


def test_offline_mode_opens_no_connection(hub, tmp_path):
    assert "HF_HUB_OFFLINE" in fetch(tmp_path, hub.server_port, HF_HUB_OFFLINE="1").stdout
    assert not hub.requests


def test_a_hub_that_never_answers_is_given_up_whatever_the_environment_says(tmp_path):
    patient = {"HF_HUB_ETAG_TIMEOUT": "100000", "HF_HUB_DOWNLOAD_TIMEOUT": "100000"}
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "ReadTimeout" in fetch(tmp_path, silent.getsockname()[1], **patient).stdout


def test_a_folder_must_hold_the_published_file(tmp_path):
    with pytest.raises(SetupError, match=YUNET.filename):
        read_weights(YUNET, tmp_path)
    (tmp_path / YUNET.filename).write_bytes(b"something else")
    with pytest.raises(SetupError, match="SHA-256"):
        read_weights(YUNET, tmp_path)


def test_openvino_opens_no_connection_and_leaves_nothing_at_home(weights_dir, tmp_path):
    result = run(LOAD, tmp_path, weights_dir)
    assert result.stdout == "[]\n", result.stderr
    assert not list(tmp_path.iterdir())
