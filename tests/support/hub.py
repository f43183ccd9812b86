"""Stand-ins on loopback for the Hugging Face hub and for a SOCKS proxy."""

import select
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

PROXY_VARIABLES = [
    spelling
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy")
    for spelling in (name, name.upper())
]


class _Hub(BaseHTTPRequestHandler):
    """As the real one, it redirects to the file. Each request takes the next of `faults`."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        fault = next(self.server.faults, None)
        with suppress(ConnectionError):
            (fault or serve)(self)

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *_):
        pass


def serve(request, *, cut_after=None, resumes=True):
    name = request.path.rpartition("/")[2]
    if not request.path.startswith("/blob/"):
        return request.answer(302, Location=f"/blob/{name}")
    start = int(request.headers.get("Range", "bytes=0-")[6:-1]) if resumes else 0
    rest = request.server.files[name][start:]
    request.answer(206 if start else 200, Content_Length=len(rest))
    request.wfile.write(rest[:cut_after])
    return None


def refuse(status, **headers):
    return lambda request: request.answer(status, **headers)


def stall(seconds, then=serve):
    def answer_late(request):
        time.sleep(seconds)
        then(request)

    return answer_late


def redirect_again(request):
    request.answer(302, Location=request.path)


@contextmanager
def _serving(server):
    server.daemon_threads, server.requests = True, []
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def stand_in_hub(weights_dir, faults=()):
    with _serving(ThreadingHTTPServer(("127.0.0.1", 0), _Hub)) as hub:
        hub.faults, hub.url = iter(faults), f"http://127.0.0.1:{hub.server_port}"
        hub.files = {path.name: path.read_bytes() for path in weights_dir.iterdir()}
        yield hub


def using(hub, cache):
    """The variables that lead a process to this hub, past any proxy of the developer's."""
    ours = {"HF_ENDPOINT": hub.url, "HF_HOME": cache, "HF_HUB_OFFLINE": None}
    return dict.fromkeys(PROXY_VARIABLES) | ours


class _Socks(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        asked = self.rfile.read(10)
        port = int.from_bytes(asked[8:])
        self.server.requests.append(port)
        self.wfile.write(b"\5\0" + asked[2:])
        with socket.create_connection(("127.0.0.1", port)) as onward, suppress(ConnectionError):
            other = {onward: self.connection, self.connection: onward}
            while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


def socks_proxy():
    return _serving(ThreadingTCPServer(("127.0.0.1", 0), _Socks))
