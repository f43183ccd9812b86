"""Queries on API keys. Only a key's hash is stored."""

import hashlib
import secrets
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, insert, select, update

from faceodds.calls import KeyCall, KeyRotation
from faceodds.errors import ConflictError, NotFoundError
from faceodds.records import Key, NewKey, Page, Paging, Role
from faceodds.store.galleries import gallery_named
from faceodds.store.reading import AnyRow, read_page
from faceodds.store.tables import audit, galleries, keys
from faceodds.store.write import Write


@dataclass(frozen=True)
class Grant:
    """What a live key may do."""

    key_id: str
    role: Role
    gallery_ids: Sequence[int] | None = None
    rate_limit: int | None = None
    expires_at: datetime | None = None

    @property
    def owns_service(self) -> bool:
        return self.role is Role.ADMIN and self.gallery_ids is None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)


def new_secret() -> str:
    return f"fo_{secrets.token_hex(24)}"


def digest_of(secret: str) -> str:
    # Keys are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def live_grants(connection: Connection) -> dict[str, Grant]:
    """By digest. Whoever keeps one must watch for its expiry, which no write announces."""
    grants = {
        row.digest: Grant(row.uuid, Role(row.role), row.gallery_ids, row.rate_limit, row.expires_at)
        for row in connection.execute(select(keys).where(keys.c.revoked_at.is_(None)))
    }
    return {digest: grant for digest, grant in grants.items() if not grant.has_expired}


def create_key(write: Write, call: KeyCall) -> NewKey:
    connection = write.connection
    secret = call.key or new_secret()
    if connection.scalar(select(keys.c.id).filter_by(digest=digest_of(secret))):
        raise ConflictError("key_exists", "That key is in use, or was and has been revoked.")
    gallery_ids = None
    if call.galleries is not None:
        gallery_ids = sorted({gallery_named(connection, name).id for name in call.galleries})
    rights = {"role": call.role.value, "gallery_ids": gallery_ids, "rate_limit": call.rate_limit}
    return _add_key(write, secret, name=call.name, expires_at=call.expires_at, **rights)


def rotate_key(write: Write, key_id: str, rotation: KeyRotation) -> NewKey:
    """A new key with the same name and rights. The old one ends now, or after the grace."""
    old = _row_of(write.connection, key_id)
    # A key in its grace has lost its own lifetime, which the new one would take.
    rotated = select(audit.c.id).filter_by(action="rotate_key", detail=key_id).limit(1)
    if old.revoked_at or write.connection.scalar(rotated):
        raise ConflictError("key_revoked", "That key is revoked or rotated. Create a new one.")
    as_long = old.expires_at and write.now + (old.expires_at - old.created_at)
    same = {name: getattr(old, name) for name in ("name", "role", "gallery_ids", "rate_limit")}
    new = _add_key(write, new_secret(), expires_at=rotation.expires_at or as_long, **same)
    write.audit("rotate_key", detail=key_id)
    if rotation.grace_seconds:
        end = write.now + timedelta(seconds=rotation.grace_seconds)
        shortened = {"expires_at": min(end, old.expires_at or end)}
        write.connection.execute(update(keys).where(keys.c.id == old.id).values(shortened))
    else:
        revoke_key(write, key_id)
    return new


def id_of_secret(connection: Connection, secret: str) -> str | None:
    """Whether or not it has expired. None for a key that is unknown or revoked."""
    query = select(keys.c.uuid).filter_by(digest=digest_of(secret), revoked_at=None)
    return connection.execute(query).scalar_one_or_none()


def list_keys(connection: Connection, paging: Paging) -> Page[Key]:
    return read_page(
        connection, select(keys), keys.c.id, lambda row: _record(connection, row), paging
    )


def revoke_key(write: Write, key_id: str) -> None:
    row = _row_of(write.connection, key_id)
    if row.revoked_at is None:
        write.connection.execute(
            update(keys).where(keys.c.id == row.id).values(revoked_at=write.now)
        )
        write.catalogue_changed()
        write.is_urgent = True
        write.audit("revoke_key", detail=key_id)


def _add_key(write: Write, secret: str, **values: Any) -> NewKey:
    statement = insert(keys).values(
        id=write.new_id(),
        uuid=str(uuid.uuid4()),
        digest=digest_of(secret),
        created_at=write.now,
        **values,
    )
    key = _record(write.connection, write.connection.execute(statement.returning(keys)).one())
    write.catalogue_changed()
    write.audit("create_key", detail=key.key_id)
    return NewKey(**key.model_dump(), key=secret)


def _row_of(connection: Connection, key_id: str) -> AnyRow:
    row = connection.execute(select(keys).where(keys.c.uuid == key_id)).first()
    if row is None:
        raise NotFoundError("unknown_key", "There is no key with that id.")
    return row


def _record(connection: Connection, row: AnyRow) -> Key:
    names = None
    if row.gallery_ids is not None:
        query = select(galleries.c.name).where(galleries.c.id.in_(row.gallery_ids))
        names = sorted(connection.execute(query).scalars())
    return Key.model_validate({**row._asdict(), "key_id": row.uuid, "galleries": names})
