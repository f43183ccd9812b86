"""A load generator light enough to share the cores with what it measures."""

import re
import socket
import statistics
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import httpx

_LENGTH = re.compile(rb"content-length: (\d+)")


def request_bytes(method: str, path: str, key: str = "", **body: Any) -> bytes:
    """A whole request, built ahead of time. `body` is as for httpx: files, data or json."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    request = httpx.Request(method, f"http://localhost{path}", headers=headers, **body)
    lines = [f"{method} {path} HTTP/1.1", *(f"{n}: {v}" for n, v in request.headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + request.read()


def photo_request(path: str, key: str, photo: bytes, **fields: object) -> bytes:
    data: Mapping[str, str] = {name: str(value) for name, value in fields.items()}
    return request_bytes("POST", path, key, files={"image": photo}, data=data)


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


class Connection:
    """To a port on loopback. It stays open if the server allows."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._socket: socket.socket | None = None

    def send(self, request: bytes) -> Reply:
        if self._socket is None:
            self._socket = socket.create_connection(("127.0.0.1", self._port), timeout=300)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(request)
        received = b""
        while b"\r\n\r\n" not in received:
            received += self._receive(self._socket)
        head, _, body = received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head.lower())
        while length and len(body) < int(length[1]):
            body += self._receive(self._socket)
        if b"connection: close" in head.lower():
            self.close()
        return Reply(int(head[9:12]), body)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    @staticmethod
    def _receive(source: socket.socket) -> bytes:
        if not (chunk := source.recv(1 << 20)):
            raise ConnectionError("The server closed the connection before its reply was whole.")
        return chunk


def send_all(port: int, requests: Sequence[bytes], clients: int) -> tuple[float, list[Reply]]:
    """Each request once, over this many connections: the seconds that it took, and the replies."""
    waiting = enumerate(requests)
    replies: dict[int, Reply] = {}

    def client(_: int) -> None:
        connection = Connection(port)
        for place, request in waiting:
            replies[place] = connection.send(request)
        connection.close()

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return time.perf_counter() - started, [replies[place] for place in range(len(requests))]


def requests_per_second(port: int, requests: Sequence[bytes], clients: int) -> float:
    seconds, replies = send_all(port, requests, clients)
    for reply in replies:
        _check(reply)
    return len(requests) / seconds


def time_each(port: int, requests: Sequence[bytes]) -> tuple[float, list[Reply]]:
    """One at a time: the median milliseconds, and the replies."""
    connection, times, replies = Connection(port), [], []
    for request in requests:
        started = time.perf_counter()
        replies.append(_check(connection.send(request)))
        times.append(time.perf_counter() - started)
    connection.close()
    return statistics.median(times) * 1000, replies


def _check(reply: Reply) -> Reply:
    if reply.status >= 300:
        raise RuntimeError(f"A timed request failed: {reply.status} {reply.body[:300]!r}")
    return reply
