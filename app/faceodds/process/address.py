"""How commands find the running service: it notes its URL in a file, and holds a lock for it.

The lock ends with the process. So a URL that a crash left behind is never taken for the service's,
and whoever has the port by then is never sent the key.
"""

import hashlib
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from faceodds.process.files import atomic_write

if sys.platform != "win32":
    import fcntl


@contextmanager
def published_address(address_file: Path, url: str) -> Iterator[None]:
    with ExitStack() as held:
        # A replica may have no data directory to write to.
        with suppress(OSError, sqlite3.Error), atomic_write(address_file) as file:
            file.write(f"{url}\n".encode())
            if sys.platform == "win32":
                lock_file = _lock_file(address_file, url)
                held.callback(_remove, lock_file)
                lock = held.enter_context(closing(sqlite3.connect(lock_file)))
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            else:
                # A new file, so that its lock can only be that of the service whose URL it holds.
                locked = held.enter_context(Path(file.name).open())
                fcntl.flock(locked, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def running_address(address_file: Path) -> str | None:
    """The URL of the service that runs on this data directory now, if one does."""
    with suppress(OSError), address_file.open() as file:
        url = file.read().strip()
        if sys.platform == "win32":
            return url if _is_locked(_lock_file(address_file, url)) else None
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return url
    return None


def _lock_file(address_file: Path, url: str) -> Path:
    """Python has no shared locks on Windows, so there an empty SQLite database lends its own."""
    return Path(f"{address_file}-{hashlib.sha256(url.encode()).hexdigest()[:16]}")


def _is_locked(lock_file: Path) -> bool:
    try:
        uri = f"{lock_file.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, timeout=0, uri=True)) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _remove(lock_file: Path) -> None:
    with suppress(OSError):  # A command may have it open.
        lock_file.unlink()
