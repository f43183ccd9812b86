"""Bounds on what a connection can cost before any key is seen, or after its reply.

uvicorn's fast parser has no limit on headers or pipelining, and any byte resets its idle timer.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from faceodds.api.problems import PROBLEM_JSON, problem_for
from faceodds.errors import TooLargeError
from faceodds.limits import MAX_HEADER_BYTES

_MOST_PIPELINED = 64


class _HeadersTooLargeError(TooLargeError):
    status = 431


class BoundedConnection(HttpToolsProtocol):
    """It is cut once it keeps the service waiting, for headers or to take a reply, too long."""

    def __init__(self, *args: Any, shutdown_seconds: float, **options: Any) -> None:
        super().__init__(*args, **options)
        self._shutdown_seconds = shutdown_seconds
        self._header_bytes = 0  # Trailers and chunks' sizes count too.
        self._cut: asyncio.TimerHandle | None = None
        self._last_cut: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait_for_peer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in (self._cut, self._last_cut):
            if timer:
                timer.cancel()

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            room = MAX_HEADER_BYTES - self._header_bytes
            if not room:
                self._refuse_headers()
                return
            piece, data = data[:room], data[room:]
            self._header_bytes += len(piece)
            super().data_received(piece)
            if len(self.pipeline) > _MOST_PIPELINED:
                self.transport.abort()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        super().on_headers_complete()
        self._wait_for_peer()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._wait_for_peer()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._wait_for_peer()

    def shutdown(self) -> None:
        """A request that is cut off stops as if its caller had left."""
        super().shutdown()
        self._last_cut = self.loop.call_later(self._shutdown_seconds, self.transport.abort)

    def _wait_for_peer(self) -> None:
        if self._cut:
            self._cut.cancel()
        self._cut = self.loop.call_later(self.timeout_keep_alive, self._cut_unless_working)

    def _cut_unless_working(self) -> None:
        """A request in hand has its own deadline."""
        if self.cycle is None or self.cycle.response_complete or self.flow.write_paused:
            self.transport.abort()

    def _refuse_headers(self) -> None:
        cause = f"The URL and headers take over {MAX_HEADER_BYTES >> 10} KiB."
        problem = problem_for(_HeadersTooLargeError("headers_too_large", cause))
        body = problem.model_dump_json()
        head = f"content-type: {PROBLEM_JSON}\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(STATUS_LINE[problem.status] + f"{head}\r\n\r\n{body}".encode())
        self.transport.close()
