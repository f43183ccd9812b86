"""The admin key that a first start makes, so that the service is never open."""

from contextlib import AbstractContextManager
from pathlib import Path

from faceodds.calls import KeyCall
from faceodds.errors import SetupError, os_errors_as
from faceodds.process.files import atomic_write
from faceodds.records import Role
from faceodds.store.database import Database, Reader
from faceodds.store.keys import create_key, digest_of, live_grants, new_secret
from faceodds.store.write import Write


def ensure_admin_key(database: Database, key_file: Path) -> str | None:
    """The key in the file, made now if the store has no admin key. None if its keys are others."""
    with database.read() as connection:
        lacking = _lacks_admin(connection)
    if lacking:
        with database.write() as write:
            # Another process may have made one while this one waited for the lock.
            if _lacks_admin(write.connection):
                _make_admin_key(write, key_file, "first start")
    return _key_in_file(database, key_file)


def ensure_key_file(database: Database, key_file: Path, name: str) -> bool:
    """Puts a new admin key in the file unless the store accepts its key. Says whether it did."""
    if _key_in_file(database, key_file):
        return False
    with database.write() as write:
        _make_admin_key(write, key_file, name)
    return True


def _make_admin_key(write: Write, key_file: Path, name: str) -> None:
    secret = new_secret()
    # The file comes first: a crash between the two then leaves no key unknown.
    with _using(key_file):
        key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(key_file) as file:
            file.write(f"{secret}\n".encode())
            file.flush()  # A full disk shows here, before the older key is set aside.
            if key_file.exists():  # It may be the only key to another store.
                key_file.replace(f"{key_file}.previous")
    create_key(write, KeyCall(name=name, role=Role.ADMIN, key=secret))


def _key_in_file(database: Database, key_file: Path) -> str | None:
    """None unless the store accepts it."""
    with _using(key_file):
        secret = key_file.read_text(errors="replace").strip() if key_file.exists() else ""
    with database.read() as connection:
        return secret if digest_of(secret) in live_grants(connection) else None


def _lacks_admin(connection: Reader) -> bool:
    grants = live_grants(connection).values()
    return not any(grant.role is Role.ADMIN and grant.gallery_ids is None for grant in grants)


def _using(key_file: Path) -> AbstractContextManager[None]:
    advice = "Fix that, or set FACEODDS_API_KEY."
    return os_errors_as(SetupError, "key_file_unusable", f"Cannot use {key_file}", advice)
