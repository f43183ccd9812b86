"""Room for the saved search indexes, and a quick way to a gallery's suspended people."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "saved_rows",
        sa.Column("id", _ID, primary_key=True, autoincrement=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "saved_blocks",
        sa.Column("gallery_id", _ID, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("last_id", _ID, primary_key=True),
        sa.Column("after_id", _ID, nullable=False),
        sa.Column("slot", _ID, nullable=False),
        sa.Column("outdated", sa.Boolean, nullable=False),
    )
    op.create_index("saved_blocks_by_state", "saved_blocks", ["outdated"])
    op.create_index(
        "people_suspended",
        "people",
        ["gallery_id", "id"],
        sqlite_where=sa.text("suspended = 1"),
        postgresql_where=sa.text("suspended"),
    )
