"""Bounds on how much is let in. Only the event loop calls these, so they need no locks."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Request
from starlette.types import Message

from faceodds.errors import RateLimitedError, TooLargeError, UnavailableError
from faceodds.store.keys import Grant

_BYTES_IN_FLIGHT = 512 * 1024 * 1024
_MINUTE = 60.0


class RateLimiter:
    """A bucket for each key that holds a minute's requests and refills evenly."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}

    def spend(self, grant: Grant) -> None:
        if grant.rate_limit is None:
            return
        now = time.monotonic()
        debt = max(self._full_at.get(grant.key_id, now) - now, 0) + _MINUTE / grant.rate_limit
        if debt > _MINUTE:
            raise RateLimitedError(
                "rate_limited",
                f"This key may make {grant.rate_limit} requests a minute.",
                retry_after=math.ceil(debt - _MINUTE),
            )
        self._full_at[grant.key_id] = now + debt


class Queue:
    """Counts the requests in progress and the bytes of their bodies."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.requests = 0
        self._bytes = 0

    @contextmanager
    def admit(self, request: Request, max_bytes: int) -> Iterator[Request]:
        """The request again, with a body that stops at the limit even if it comes in chunks."""
        _check_size(int(request.headers.get("content-length", 0)), max_bytes)
        if self.requests >= self._size:
            raise _busy()
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            size = len(message.get("body", b""))
            received += size
            self._bytes += size
            _check_size(received, max_bytes)
            if self._bytes > _BYTES_IN_FLIGHT:
                raise _busy()
            return message

        self.requests += 1
        try:
            yield Request(request.scope, receive)
        finally:
            self.requests -= 1
            self._bytes -= received


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLargeError(
            "request_too_large",
            f"The request is larger than the {max_bytes:,} bytes that this call takes. "
            "/v1/model lists the limits.",
        )


def _busy() -> UnavailableError:
    return UnavailableError("busy", "The service's queue is full. Try again shortly.")
