"""Where a source's password may go, and where a file may lead."""

import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from faceodds.errors import FaceoddsError
from faceodds.video.decoding import Video
from faceodds.video.source import parse_source
from tests.support.listener import listener


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout"
    command += " key -out cert -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert"


@contextmanager
def tls_server(certificate):
    """Gives its port, and whatever its one caller says."""
    context, heard = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(certificate, certificate.with_name("key"))

    def serve():
        with suppress(OSError), context.wrap_socket(server.accept()[0], server_side=True) as peer:
            heard.append(peer.recv(100))

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        thread = threading.Thread(target=serve)
        thread.start()
        yield server.getsockname()[1], heard
        thread.join()


@pytest.mark.parametrize("scheme", ["https", "rtsps", "rtmps"])
@pytest.mark.parametrize("trust", ["none", "file", "file, another host", "insecure"])
def test_nothing_is_said_to_a_camera_that_is_not_trusted(certificate, monkeypatch, scheme, trust):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate) if "file" in trust else "")
    monkeypatch.setenv("no_proxy", "*")
    host = "127.0.0.1" if "another" in trust else "localhost"
    with tls_server(certificate) as (port, heard), pytest.raises(FaceoddsError) as refusal:
        Video(parse_source(f"{scheme}://admin:pw@{host}:{port}/a/b", insecure=trust == "insecure"))
    assert any(heard) == (trust in ("file", "insecure"))
    assert any(heard) or "--insecure" in refusal.value.detail


def test_a_local_playlist_connects_nowhere(tmp_path):
    with listener() as elsewhere:
        part, port = f"{elsewhere.url}/part.ts", elsewhere.server_port
        for name, text in {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{part}\n#EXT-X-ENDLIST\n",
            "a.ffconcat": f"ffconcat version 1.0\nfile {part}\n",
            "a.sdp": f"v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 26\n",
        }.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(FaceoddsError):
                Video(parse_source(str(tmp_path / name)))
    assert elsewhere.requests == []
