"""Where networks run, and where they are kept once compiled. No encoder needs to know."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from faceodds.defaults import DEFAULT_DEVICE


class Placement(NamedTuple):
    device: str = DEFAULT_DEVICE
    saved_in: Path | None = None


_current: ContextVar[Placement | None] = ContextVar("placement", default=None)


def current_placement() -> Placement:
    return _current.get() or Placement()


@contextmanager
def placing_networks(placement: Placement) -> Iterator[None]:
    """For the networks that are made within the block."""
    token = _current.set(placement)
    try:
        yield
    finally:
        _current.reset(token)
