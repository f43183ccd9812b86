"""The admin key that a first start makes, so that the service is never open."""

import os
import tempfile
from pathlib import Path

from faceodds.calls import KeyCall
from faceodds.errors import SetupError
from faceodds.gallery.database import Database
from faceodds.gallery.keys import create_key, digest_of, live_grants, new_secret
from faceodds.records import Role


def ensure_admin_key(database: Database, key_file: Path) -> str | None:
    """The key in the file, made now if the store has no admin key. None if its keys are others."""
    try:
        if _lacks_admin(database):
            with database.write() as write:
                # Another process may have made one while this one waited for the lock.
                if _lacks_admin(database):
                    secret = new_secret()
                    # The file comes first: a crash between the two then leaves no key unknown.
                    _write_privately(key_file, secret)
                    create_key(write, KeyCall(name="first start", role=Role.ADMIN, key=secret))
        in_file = key_file.read_text().strip() if key_file.exists() else ""
    except OSError as error:
        raise SetupError(
            "key_file_unusable",
            f"Cannot use {key_file}: {error.strerror}. Fix that, or set FACEODDS_API_KEY.",
        ) from error
    with database.read() as connection:
        return in_file if digest_of(in_file) in live_grants(connection) else None


def _lacks_admin(database: Database) -> bool:
    with database.read() as connection:
        grants = live_grants(connection).values()
    return not any(grant.role is Role.ADMIN and grant.gallery_ids is None for grant in grants)


def _write_privately(path: Path, secret: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:  # mode 0600
        file.write(f"{secret}\n")
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
