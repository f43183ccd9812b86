"""A thread that does long jobs between requests."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from faceodds.errors import FaceoddsError

_POLL_SECONDS = 2.0
# While requests are being served, a job rests this many times as long as it works.
_REST_WHEN_BUSY = 3
_LONGEST_REST_SECONDS = 1.0


class Background:
    def __init__(self, is_busy: Callable[[], bool]) -> None:
        self._is_busy = is_busy
        self._awake = threading.Event()
        self._stopping = threading.Event()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def wake(self) -> None:
        self._awake.set()

    def rest(self, seconds_worked: float) -> None:
        """A job calls this between its steps, and then gives up if the thread `is_stopping`."""
        if self._is_busy():
            self._stopping.wait(min(seconds_worked * _REST_WHEN_BUSY, _LONGEST_REST_SECONDS))

    @contextmanager
    def running(self, run_next: Callable[[], bool]) -> Iterator[None]:
        """`run_next` does one job, and says whether there was one."""
        thread = threading.Thread(target=self._serve, args=[run_next], name="jobs", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.wake()
            thread.join()

    def _serve(self, run_next: Callable[[], bool]) -> None:
        while not self.is_stopping:
            # With the store away nothing can be recorded, and a job's lease runs out by itself.
            with suppress(FaceoddsError):
                if run_next():
                    continue
            self._awake.wait(_POLL_SECONDS)
            self._awake.clear()
