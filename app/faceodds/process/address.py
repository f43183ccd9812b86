"""How commands find the running service: it notes its URL in a file, and keeps that file locked.

The lock ends with the process. So a URL that a crash left behind is never taken for the service's,
and whoever has the port by then is never sent the key.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from faceodds.process.files import atomic_write

if sys.platform != "win32":
    import fcntl


@contextmanager
def published_address(address_file: Path, url: str) -> Iterator[None]:
    with ExitStack() as held:
        # A new file, so that its lock can only be that of the service whose URL it holds.
        # A replica may have no data directory to write to.
        with suppress(OSError), atomic_write(address_file) as file:
            file.write(f"{url}\n".encode())
            _take_lock(held.enter_context(Path(file.name).open()), exclusive=True)
        yield


def running_address(address_file: Path) -> str | None:
    """The URL of the service that runs on this data directory now, if one does."""
    with suppress(OSError), address_file.open() as file:
        try:
            _take_lock(file, exclusive=False)
        except BlockingIOError:
            return file.read().strip()
    return None


def _take_lock(file: IO[str], *, exclusive: bool) -> None:
    if sys.platform != "win32":
        fcntl.flock(file, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
