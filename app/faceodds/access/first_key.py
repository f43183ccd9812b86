"""The admin key that a first start makes, so that the service is never open."""

from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from faceodds.calls import KeyCall, KeyRotation
from faceodds.errors import SetupError, os_errors_as
from faceodds.process.files import atomic_write
from faceodds.records import NewKey, Role
from faceodds.store.database import Database, Reader
from faceodds.store.keys import create_key, digest_of, id_of_secret, live_grants, rotate_key
from faceodds.store.write import Write


def ensure_admin_key(database: Database, key_file: Path) -> str | None:
    """The key in the file, made now if the store has no admin key. None if its keys are others."""
    with database.read() as connection:
        lacking = _lacks_admin(connection)
    if lacking:
        with database.write() as write:
            # Another process may have made one while this one waited for the lock.
            if _lacks_admin(write.connection):
                make_admin_key(write, key_file, "first start")
    return _key_in_file(database, key_file)


def ensure_key_file(database: Database, key_file: Path, name: str) -> bool:
    """Puts a new admin key in the file unless the store accepts its key. Says whether it did."""
    if _key_in_file(database, key_file):
        return False
    with database.write() as write:
        make_admin_key(write, key_file, name)
    return True


def id_in_key_file(connection: Reader, key_file: Path) -> str | None:
    """None unless the file can be read and holds a key of this store that is not revoked."""
    with suppress(SetupError):
        return id_of_secret(connection, _read(key_file))
    return None


def rotate_with_file(write: Write, key_id: str, rotation: KeyRotation, key_file: Path) -> NewKey:
    """If the file holds that key it gets the new one, so that local commands go on working."""
    is_in_file = id_in_key_file(write.connection, key_file) == key_id
    new = rotate_key(write, key_id, rotation)
    if is_in_file:
        _put_in_file(write, key_file, new.key)
    return new


def make_admin_key(
    write: Write, key_file: Path, name: str, expires_at: datetime | None = None
) -> NewKey:
    made = create_key(write, KeyCall(name=name, role=Role.ADMIN, expires_at=expires_at))
    _put_in_file(write, key_file, made.key)
    return made


def _put_in_file(write: Write, key_file: Path, secret: str) -> None:
    """It waits beside the file for the commit, so that no failure or crash leaves a key unknown."""
    with _using(key_file):
        key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(_next_to(key_file)) as file:
            file.write(f"{secret}\n".encode())
        if key_file.exists():  # It may be the only key to another store.
            with atomic_write(Path(f"{key_file}.previous")) as file:
                file.write(key_file.read_bytes())
    write.after_commit.append(partial(_take_next, key_file))


def _next_to(key_file: Path) -> Path:
    return Path(f"{key_file}.next")


def _take_next(key_file: Path) -> None:
    # Another process may have just done so.
    with _using(_next_to(key_file)), suppress(FileNotFoundError):
        _next_to(key_file).replace(key_file)


def _read(key_file: Path) -> str:
    with _using(key_file):
        return key_file.read_text(errors="replace").strip() if key_file.exists() else ""


def _key_in_file(database: Database, key_file: Path) -> str | None:
    """None unless the store accepts it."""
    with database.read() as connection:
        accepted = live_grants(connection)
    if digest_of(_read(_next_to(key_file))) in accepted:  # A crash came just after its commit.
        _take_next(key_file)
    secret = _read(key_file)
    return secret if digest_of(secret) in accepted else None


def _lacks_admin(connection: Reader) -> bool:
    return not any(grant.owns_service for grant in live_grants(connection).values())


def _using(key_file: Path) -> AbstractContextManager[None]:
    advice = "Fix that, or set FACEODDS_API_KEY."
    return os_errors_as(SetupError, "key_file_unusable", f"Cannot use {key_file}", advice)
