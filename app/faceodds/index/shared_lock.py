"""A lock that many searches hold at once, or one write alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    """Not re-entrant. A waiting writer holds up new readers, so searches cannot starve it."""

    def __init__(self) -> None:
        self._turnstile = threading.Lock()
        self._readers_changed = threading.Condition(threading.Lock())
        self._readers = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._turnstile, self._readers_changed:
            self._readers += 1
        try:
            yield
        finally:
            with self._readers_changed:
                self._readers -= 1
                self._readers_changed.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._turnstile:
            with self._readers_changed:
                self._readers_changed.wait_for(lambda: not self._readers)
            yield
