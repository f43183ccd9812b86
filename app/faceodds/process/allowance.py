"""What the request in hand may still do. Code at any depth asks, without knowing HTTP.

Work is never interrupted from outside. It asks between its steps, so whatever stops a request,
nothing is left half done.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Step = TypeVar("Step")


class Allowance:
    """This one allows everything, as for a command. The service gives each request its own."""

    def check(self) -> None:
        """Raises if the work is no longer wanted. It costs next to nothing."""

    def confirm(self) -> None:
        """As `check`, and asks the store whether the key still holds. For the last moment."""

    def hold(self, size: int) -> None:
        """Call before taking this many bytes of memory for the rest of the request."""

    def add_to_reply(self, size: int) -> None:
        """Call before building about this many more bytes of the reply."""

    def while_wanted(self, steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            self.check()
            yield step

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_UNLIMITED = Allowance()
_current = ContextVar("allowance", default=_UNLIMITED)


def current_allowance() -> Allowance:
    return _current.get()
