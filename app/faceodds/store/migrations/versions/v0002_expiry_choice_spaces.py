"""Expiry for keys, how the model came about, and finding labels by their plain spaces."""

import hashlib
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NO_BREAK, _ZERO_WIDTH = "\u00a0\u2007\u202f", "\u200b\u2060\ufeff"
_SPACES = str.maketrans(_NO_BREAK, "   ", _ZERO_WIDTH)


def upgrade() -> None:
    op.add_column("keys", sa.Column("expires_at", sa.DateTime))
    op.add_column(
        "state", sa.Column("model_choice", sa.Text, nullable=False, server_default="automatic")
    )
    op.execute("UPDATE state SET model_choice = 'unrecorded' WHERE model IS NOT NULL")
    _index_plain_spaces(op.get_bind())


def _index_plain_spaces(connection: sa.Connection) -> None:
    """The labels stay as they are. Only their buckets and the forms that searches read change."""
    people = sa.table("people", *map(sa.column, ("id", "label_slot", "label_bucket")))
    texts = sa.table("texts", sa.column("id"), sa.column("content", sa.LargeBinary))
    find = sa.func.instr if connection.dialect.name == "sqlite" else sa.func.pg_catalog.position
    has_one = sa.or_(*(find(texts.c.content, c.encode()) > 0 for c in _NO_BREAK + _ZERO_WIDTH))
    query = sa.select(people.c.id, texts.c.id, texts.c.content).where(
        texts.c.id == people.c.label_slot, has_one
    )
    for person, slot, content in connection.execute(query).all():
        label = content.partition(b"\0")[0]
        plain = unicodedata.normalize("NFC", label.decode().translate(_SPACES).strip())
        caseless = plain.casefold().encode()
        bucket = int.from_bytes(hashlib.blake2b(caseless, digest_size=3).digest())
        connection.execute(people.update().where(people.c.id == person).values(label_bucket=bucket))
        # At its old size, so that SQLite overwrites it in place and leaves no copy.
        rewritten = (label + b"\0" + caseless).ljust(len(content), b"\0")[: len(content)]
        connection.execute(texts.update().where(texts.c.id == slot).values(content=rewritten))
