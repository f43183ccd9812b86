"""Bounds on how much is let in, and on how much of that any one key may have."""

import math
import threading
import time
from collections import Counter

from faceodds.errors import RateLimitedError, UnavailableError
from faceodds.store.keys import Grant

# Of bodies, parsed JSON and replies. One key's share has room for a request at every limit.
_BYTES_IN_FLIGHT = 512 * 1024 * 1024
# A key may hold this many times what it leaves free: alone, three quarters.
_HELD_TO_FREE = 3
_MINUTE = 60.0


class RateLimiter:
    """A bucket for each key that holds a minute's requests and refills evenly. Not for threads."""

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


class Room:
    """An amount that keys share. Each leaves some free, so even several cannot take it all."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: Counter[str] = Counter()
        self._lock = threading.Lock()
        self.taken = 0

    def take(self, key_id: str, amount: int, *, regardless: bool = False) -> None:
        with self._lock:
            held, left = self._held[key_id], self._size - self.taken - amount
            is_fair = left >= 0 and (not held or held + amount <= _HELD_TO_FREE * left)
            if not (is_fair or regardless):
                raise UnavailableError(
                    "busy", "The service's queue, or this key's share, is full. Try again shortly."
                )
            self._held[key_id] += amount
            self.taken += amount

    def give_back(self, key_id: str, amount: int) -> None:
        self.take(key_id, -amount, regardless=True)


class Queue:
    """The requests in progress, and the memory that they hold."""

    def __init__(self, size: int, seconds_each: float) -> None:
        self.places = Room(size)
        self.memory = Room(_BYTES_IN_FLIGHT)
        self.seconds_each = seconds_each
