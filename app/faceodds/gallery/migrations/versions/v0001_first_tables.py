"""The first tables, and the default gallery."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _id() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True, autoincrement=False)


def upgrade() -> None:
    state = op.create_table(
        "state",
        _id(),
        sa.Column("last_id", Id, nullable=False),
        sa.Column("version", Id, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("encoder", sa.Text),
    )
    galleries = op.create_table(
        "galleries",
        _id(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("people", Id, nullable=False),
        sa.Column("faces", Id, nullable=False),
        sa.Column("max_false_match_rate", sa.Double),
        sa.Column("keep_crops", sa.Boolean, nullable=False),
        sa.Column("audit_decisions", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("galleries_by_name", "name", unique=True),
    )
    op.create_table(
        "people",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("gallery_id", Id, sa.ForeignKey("galleries.id"), nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("folded_label", sa.Text, nullable=False),
        sa.Column("metadata", sa.JSON, nullable=False),
        sa.Column("suspended", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("people_by_uuid", "uuid", unique=True),
        sa.Index("people_by_label", "gallery_id", "label", unique=True),
        sa.Index("people_by_folded_label", "gallery_id", "folded_label"),
        sa.Index("people_by_gallery", "gallery_id", "id"),
    )
    op.create_table(
        "faces",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("gallery_id", Id, nullable=False),
        sa.Column("person_id", Id, sa.ForeignKey("people.id"), nullable=False),
        sa.Column("features", sa.LargeBinary, nullable=False),
        sa.Column("cues", sa.LargeBinary),
        sa.Column("quality", sa.JSON),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("faces_by_uuid", "uuid", unique=True),
        sa.Index("faces_by_person", "person_id", "id"),
        sa.Index("faces_by_gallery", "gallery_id", "id"),
    )
    op.create_table(
        "crops",
        sa.Column("face_id", Id, sa.ForeignKey("faces.id"), primary_key=True, autoincrement=False),
        sa.Column("jpeg", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "keys",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("gallery_ids", sa.JSON),
        sa.Column("rate_limit", sa.Integer),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("revoked_at", sa.DateTime),
        sa.Index("keys_by_digest", "digest", unique=True),
    )
    op.create_table("changes", _id(), sa.Column("gallery_id", Id), sa.Column("person_id", Id))
    op.create_table(
        "audit",
        _id(),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("key_id", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("gallery", sa.Text),
        sa.Column("person_id", sa.Text),
        sa.Column("face_id", sa.Text),
        sa.Column("detail", sa.Text),
    )
    default_gallery = {
        "id": 1,
        "name": "default",
        "people": 0,
        "faces": 0,
        "keep_crops": True,
        "audit_decisions": False,
        "created_at": datetime.now(UTC).replace(tzinfo=None),
    }
    op.bulk_insert(galleries, [default_gallery])
    op.bulk_insert(state, [{"id": 1, "last_id": 1, "version": 0}])
