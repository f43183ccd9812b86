"""Ending a process in good order, however it is told to."""

import multiprocessing
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Termination(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number, self.is_fatal = number, True


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """SIGTERM and SIGHUP clean up as Ctrl-C does. The process then ends by that signal."""
    received: list[_Termination] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(_Termination(number))
        if len(received) == 1:  # A repeat must not cut the cleaning short.
            raise received[0]

    taken = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received and received[0].is_fatal:
            signal.raise_signal(received[0].number)


@contextmanager
def until_stopped() -> Iterator[None]:
    """For work whose proper end is Ctrl-C or a signal. The process goes on to its own status."""
    try:
        yield
    except _Termination as termination:
        termination.is_fatal = False
    except KeyboardInterrupt:
        pass


def end_with_parent() -> None:
    """A worker whose parent was killed would otherwise hold the port for good."""
    parent = multiprocessing.parent_process()
    if parent is None:
        return

    def watch() -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, name="parent", daemon=True).start()
