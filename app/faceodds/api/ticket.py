"""One request's place in the queue, from its first byte of body to its last of reply."""

import asyncio
import threading
import time
from collections.abc import Callable
from copy import copy

from fastapi import Request, Response
from starlette.types import Message, Receive, Scope, Send

from faceodds.api.admission import Queue
from faceodds.errors import FaceoddsError, MalformedError, TooLargeError, TooSlowError
from faceodds.limits import MAX_REPLY_BYTES, MAX_UPLOAD_PAUSE_SECONDS
from faceodds.process.allowance import Allowance

_PIECE_BYTES = 256 * 1024


class Ticket(Allowance):
    """`authenticate` raises if the key no longer holds."""

    def __init__(self, queue: Queue, key_id: str, authenticate: Callable[[], object]) -> None:
        queue.places.take(key_id, 1)
        self._queue, self._key_id, self._authenticate = queue, key_id, authenticate
        self._deadline = time.monotonic() + queue.seconds_each
        self._counting = threading.Lock()
        self._held = self._reply_bytes = 0
        self._stopped_by: FaceoddsError | None = None
        self._watcher: asyncio.Task[None] | None = None

    def check(self) -> None:
        if self._stopped_by:
            raise copy(self._stopped_by)  # The one kept here must gather no frames.
        if self._reply_bytes > MAX_REPLY_BYTES:
            raise TooLargeError(
                "reply_too_large",
                f"The reply would be over {MAX_REPLY_BYTES >> 20} MiB. "
                "Ask for fewer candidates, or send fewer faces at once.",
            )
        if time.monotonic() > self._deadline:
            raise TooSlowError(
                "request_timeout",
                f"The request took over {self._queue.seconds_each:g} seconds, and changed nothing. "
                "Send less at once.",
            )

    def confirm(self) -> None:
        self.check()
        self._authenticate()

    def hold(self, size: int, *, regardless: bool = False) -> None:
        with self._counting:
            self._queue.memory.take(self._key_id, size, regardless=regardless)
            self._held += size

    def add_to_reply(self, size: int) -> None:
        with self._counting:
            self._reply_bytes += size
        self.check()
        self.hold(size)

    def bounded(self, request: Request, max_bytes: int) -> Request:
        """The request again, with a body that must keep coming, and stops at the limit."""
        _check_size(int(request.headers.get("content-length", 0)), max_bytes)
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await self._next_message(request)
            size = len(message.get("body", b""))
            received += size
            _check_size(received, max_bytes)
            self.hold(size)
            if not message.get("more_body"):
                self._watcher = asyncio.create_task(self._stop_when_caller_leaves(request))
            return message

        return Request(request.scope, receive)

    def delivering(self, response: Response, *, may_refuse: bool) -> Response:
        """The ticket ends with the reply. A large one counts until its reader has taken it."""
        size = len(response.body)
        if size <= _PIECE_BYTES:
            self.close()
            return response
        self.hold(size - self._held, regardless=not may_refuse)
        return _Delivery(response, self.close)

    def close(self) -> None:
        self._stop()
        if self._watcher:
            self._watcher.cancel()
        self.hold(-self._held, regardless=True)
        self._queue.places.give_back(self._key_id, 1)

    async def _next_message(self, request: Request) -> Message:
        patience = min(MAX_UPLOAD_PAUSE_SECONDS, self._deadline - time.monotonic())
        self.check()
        try:
            async with asyncio.timeout(patience):
                return await request.receive()
        except TimeoutError:
            raise TooSlowError("request_timeout", "The rest of the body did not come.") from None

    async def _stop_when_caller_leaves(self, request: Request) -> None:
        await request.receive()  # After the body, nothing else can come.
        self._stop()

    def _stop(self) -> None:
        self._stopped_by = MalformedError("disconnected", "The connection closed before the reply.")


class _Delivery(Response):
    """Sent in pieces, each of which waits for the reader to take the last."""

    def __init__(self, response: Response, when_done: Callable[[], None]) -> None:
        self.status_code, self.raw_headers = response.status_code, response.raw_headers
        self.body, self.background = response.body, None
        self._when_done = when_done

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            head = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **head})
            for start in range(0, len(self.body), _PIECE_BYTES):
                piece = self.body[start : start + _PIECE_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            self._when_done()


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLargeError(
            "request_too_large",
            f"The request is larger than the {max_bytes:,} bytes that this call takes. "
            "/v1/model lists the limits.",
        )
