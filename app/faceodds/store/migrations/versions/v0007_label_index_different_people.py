"""The labels' search keys, and the pairs whom users have said are different people."""

import sqlalchemy as sa
from alembic import op

# The keys must be those that the running code looks for, so these two are not frozen here.
from faceodds.folding import search_key
from faceodds.store.label_index import blocks_of

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    keys = op.create_table(
        "label_keys",
        sa.Column("id", _ID, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    blocks = op.create_table(
        "label_blocks",
        sa.Column("gallery_id", _ID, primary_key=True),
        sa.Column("first_person_id", _ID, primary_key=True),
        sa.Column("slot", _ID, nullable=False),
        sa.Column("person_ids", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "different_people",
        *(
            sa.Column(name, _ID, sa.ForeignKey("people.id", ondelete="CASCADE"), primary_key=True)
            for name in ("person_id", "other_person_id")
        ),
    )
    op.create_index("different_people_by_other", "different_people", ["other_person_id"])
    _index_labels(op.get_bind(), keys, blocks)


def _index_labels(connection: sa.Connection, keys: sa.Table, blocks: sa.Table) -> None:
    people = sa.table("people", *map(sa.column, ("id", "gallery_id", "label_slot")))
    texts = sa.table("texts", sa.column("id"), sa.column("content", sa.LargeBinary))
    labels = sa.select(people.c.id, texts.c.content).where(texts.c.id == people.c.label_slot)
    slot = 0  # Fewer than there are people, so below the next id that the store gives out.
    for gallery in connection.scalars(sa.select(people.c.gallery_id).distinct()).all():
        rows = connection.execute(labels.where(people.c.gallery_id == gallery))
        its_keys = {row: search_key(text.partition(b"\0")[0].decode()) for row, text in rows}
        for first, ids, content in blocks_of(its_keys):
            slot += 1
            connection.execute(keys.insert(), {"id": slot, "content": content})
            place = {"gallery_id": gallery, "first_person_id": first}
            connection.execute(blocks.insert(), {**place, "slot": slot, "person_ids": ids})
