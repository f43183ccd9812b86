"""How commands find the running service: it notes its URL in a file, and keeps that file locked.

The lock ends with the process. So a URL that a crash left behind is never taken for the service's,
and whoever has the port by then is never sent the key.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl


@contextmanager
def published_address(address_file: Path, url: str) -> Iterator[None]:
    with ExitStack() as held:
        with suppress(OSError):  # A replica may have no data directory to write to.
            # A new file, so that its lock can only be that of the service whose URL it holds.
            file = held.enter_context(
                tempfile.NamedTemporaryFile("w", dir=address_file.parent, delete=False)
            )
            file.write(f"{url}\n")
            file.flush()
            _take_lock(file, exclusive=True)
            Path(file.name).replace(address_file)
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
