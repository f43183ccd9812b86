"""Calls to another machine, made in order on a thread of their own, so the camera never waits."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from faceodds.errors import FaceoddsError, TryAgainError

Item = TypeVar("Item")

# Each holds up to a megabyte of crops.
MOST_TRACKS_WAITING = 100

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30
# How long one item is tried for: at work, and once the watch is over.
_PATIENCE_SECONDS = 3600
_CLOSING_SECONDS = 10


class Outbox(Generic[Item]):
    """`deliver` raises TryAgainError to be called again later, and any other of ours to give up.

    Past `room` items, the oldest that waits is lost.
    """

    def __init__(
        self, deliver: Callable[[Item], None], say: Callable[[str], None], room: int = 1000
    ) -> None:
        self._deliver, self._say, self._room = deliver, say, room
        self._items: deque[Item] = deque()
        self._news = threading.Condition()
        self._closed_at: float | None = None
        self._lost = 0
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="outbox", daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._items

    def put(self, item: Item) -> None:
        self.check()
        with self._news:
            if len(self._items) >= self._room:
                self._items.popleft()
                self._lost += 1
                self._say(f"An event is lost: {self._room} others are waiting to be delivered.")
            self._items.append(item)
            self._news.notify()

    def check(self) -> None:
        """Raises what has stopped the thread, if anything has."""
        if self._failure:
            raise self._failure

    def close(self) -> int:
        """Waits for as long as items get through. Gives how many were lost in all."""
        with self._news:
            self._closed_at = time.monotonic()
            self._news.notify()
        self._thread.join()
        self.check()
        return self._lost + len(self._items)

    def _run(self) -> None:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._items or self._closed_at)
                if not self._items:
                    return
                item = self._items.popleft()
            try:
                self._insist(item)
            except FaceoddsError as error:
                self._say(f"{error.detail} The event is lost.")
                with self._news:
                    self._lost += 1
                if self._closed_at and isinstance(error, TryAgainError):
                    return
            except Exception as error:
                self._failure = error
                return

    def _insist(self, item: Item) -> None:
        began, pause = time.monotonic(), _FIRST_PAUSE
        while True:
            try:
                return self._deliver(item)
            except TryAgainError as error:
                closed_at = self._closed_at
                patience = _CLOSING_SECONDS if closed_at else _PATIENCE_SECONDS
                left = max(began, closed_at or 0) + patience - time.monotonic()
                if left <= 0:
                    raise
                if pause == _FIRST_PAUSE:
                    self._say(f"{error.detail} Trying again.")
                self._rest(min(max(pause, error.retry_after), left), closed_at)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _rest(self, seconds: float, closed_at: float | None) -> None:
        with self._news:
            self._news.wait_for(lambda: self._closed_at != closed_at, seconds)
