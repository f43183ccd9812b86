"""Queries on API keys. Only a key's hash is stored."""

import hashlib
import secrets
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from faceodds.calls import KeyCall
from faceodds.errors import ConflictError, NotFoundError
from faceodds.records import Key, NewKey, Page, Paging, Role
from faceodds.store.galleries import gallery_named
from faceodds.store.reading import AnyRow, read_page
from faceodds.store.tables import galleries, keys
from faceodds.store.write import Write


@dataclass(frozen=True)
class Grant:
    """What a live key may do."""

    key_id: str
    role: Role
    gallery_ids: Sequence[int] | None = None
    rate_limit: int | None = None


def new_secret() -> str:
    return f"fo_{secrets.token_hex(24)}"


def digest_of(secret: str) -> str:
    # Keys are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).hexdigest()


def live_grants(connection: Connection) -> dict[str, Grant]:
    """By digest."""
    return {
        row.digest: Grant(row.uuid, Role(row.role), row.gallery_ids, row.rate_limit)
        for row in connection.execute(select(keys).where(keys.c.revoked_at.is_(None)))
    }


def create_key(write: Write, call: KeyCall) -> NewKey:
    connection = write.connection
    secret = call.key or new_secret()
    if connection.scalar(select(keys.c.id).filter_by(digest=digest_of(secret))):
        raise ConflictError("key_exists", "That key is in use, or was and has been revoked.")
    gallery_ids = None
    if call.galleries is not None:
        gallery_ids = sorted({gallery_named(connection, name).id for name in call.galleries})
    statement = insert(keys).values(
        id=write.new_id(),
        uuid=str(uuid.uuid4()),
        digest=digest_of(secret),
        name=call.name,
        role=call.role.value,
        gallery_ids=gallery_ids,
        rate_limit=call.rate_limit,
        created_at=write.now,
    )
    key = _record(connection, connection.execute(statement.returning(keys)).one())
    write.catalogue_changed()
    write.audit("create_key", detail=key.key_id)
    return NewKey(**key.model_dump(), key=secret)


def list_keys(connection: Connection, paging: Paging) -> Page[Key]:
    return read_page(
        connection, select(keys), keys.c.id, lambda row: _record(connection, row), paging
    )


def revoke_key(write: Write, key_id: str) -> None:
    row = write.connection.execute(select(keys).where(keys.c.uuid == key_id)).first()
    if row is None:
        raise NotFoundError("unknown_key", "There is no key with that id.")
    if row.revoked_at is None:
        write.connection.execute(
            update(keys).where(keys.c.id == row.id).values(revoked_at=write.now)
        )
        write.catalogue_changed()
        write.is_urgent = True
        write.audit("revoke_key", detail=key_id)


def _record(connection: Connection, row: AnyRow) -> Key:
    names = None
    if row.gallery_ids is not None:
        query = select(galleries.c.name).where(galleries.c.id.in_(row.gallery_ids))
        names = sorted(connection.execute(query).scalars())
    return Key.model_validate({**row._asdict(), "key_id": row.uuid, "galleries": names})
