"""pgvector's codes gain a column. The next service to start makes them anew from the faces."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("DROP TABLE IF EXISTS face_codes")
    op.execute("UPDATE coded_galleries SET fingerprint = NULL")
