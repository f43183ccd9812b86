"""A thread that does one kind of job between requests, and outlives any error in it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.process.failures import log_failure

# While requests are being served, a job rests this many times as long as it works.
_REST_WHEN_BUSY = 3
_LONGEST_REST_SECONDS = 1.0


class Background:
    def __init__(
        self, name: str, poll_seconds: float, is_busy: Callable[[], bool] = lambda: False
    ) -> None:
        self._name = name
        self._poll_seconds = poll_seconds
        self._is_busy = is_busy
        self._is_failing = False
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

    def check_health(self) -> None:
        if self._is_failing:
            raise UnavailableError(
                "background_failing", f"The service's {self._name} is failing. Its log says where."
            )

    @contextmanager
    def running(self, run_next: Callable[[], bool | None]) -> Iterator[None]:
        """`run_next` does one job, and says whether to look for another at once."""
        thread = threading.Thread(target=self._serve, args=[run_next], name=self._name, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.wake()
            thread.join()

    def _serve(self, run_next: Callable[[], bool | None]) -> None:
        while not self.is_stopping:
            if not self._attempt(run_next):
                self._awake.wait(self._poll_seconds)
                self._awake.clear()

    def _attempt(self, run_next: Callable[[], bool | None]) -> bool | None:
        try:
            has_more = run_next()
        except FaceoddsError:
            has_more = False  # The store's own health tells of these.
        except Exception as error:
            if not self._is_failing:
                log_failure(f"The {self._name}", error)
            self._is_failing = True
            return False
        self._is_failing = False
        return has_more
