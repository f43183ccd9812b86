"""Decisions in the audit log keep their rates, and the log can be searched by time and person."""

from alembic import op
from sqlalchemy import Column, Double

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("false_match_rate", "max_false_match_rate"):
        op.add_column("audit", Column(name, Double))
    op.create_index("audit_by_time", "audit", ["at"])
    op.create_index("audit_by_person", "audit", ["person_id", "id"])
