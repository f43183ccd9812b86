"""One budget for the pixels that a process's jobs have decoded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

from faceodds.process.allowance import current_allowance

_budget: ContextVar["PixelBudget | None"] = ContextVar("pixel_budget", default=None)


class PixelBudget:
    """The oldest job takes what it needs, and the others share `size`.

    So any photo within the limits gets its turn, and jobs of two photos cannot deadlock.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._drawn: dict[int, int] = {}  # by thread, oldest first
        self._returned = threading.Condition()

    @contextmanager
    def job(self) -> Iterator[None]:
        """What this thread draws within the block is given back at its end."""
        token = _budget.set(self)
        try:
            yield
        finally:
            _budget.reset(token)
            with self._returned:
                self._drawn.pop(threading.get_ident(), None)
                self._returned.notify_all()

    def draw(self, pixels: int) -> None:
        job, drawn = threading.get_ident(), self._drawn

        def is_free() -> bool:
            shared = sum(islice(drawn.values(), 1, None))
            return next(iter(drawn)) == job or shared + pixels <= self._size

        with self._returned:
            drawn.setdefault(job, 0)
            self._returned.wait_for(is_free)
            drawn[job] += pixels


def draw_pixels(pixels: int) -> None:
    """Call before decoding. Within a budget's job, it waits until there is room."""
    if budget := _budget.get():
        budget.draw(pixels)
    current_allowance().check()
