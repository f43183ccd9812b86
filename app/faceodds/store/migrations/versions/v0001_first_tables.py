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
        sa.Column("running_model", sa.Text),
        sa.Column("running_fingerprint", sa.Text),
        sa.Column("next_encoder", sa.Text),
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
        sa.Column("label_slot", Id, nullable=False),
        sa.Column("label_bucket", sa.Integer, nullable=False),
        sa.Column("metadata_slot", Id),
        sa.Column("suspended", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("people_by_uuid", "uuid", unique=True),
        sa.Index("people_by_label", "gallery_id", "label_bucket"),
        sa.Index("people_by_gallery", "gallery_id", "id"),
    )
    op.create_table(
        "faces",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("gallery_id", Id, nullable=False),
        sa.Column("person_id", Id, sa.ForeignKey("people.id"), nullable=False),
        sa.Column("features_slot", Id, nullable=False),
        sa.Column("cues", sa.LargeBinary),
        sa.Column("quality", sa.JSON),
        sa.Column("crop_slot", Id),
        sa.Column("photo_hash", Id),
        sa.Column("next_features_slot", Id),
        sa.Column("next_cues", sa.LargeBinary),
        sa.Column("next_quality", sa.JSON),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("faces_by_uuid", "uuid", unique=True),
        sa.Index("faces_by_person", "person_id", "id"),
        sa.Index("faces_by_gallery", "gallery_id", "id"),
    )
    for shelf in ("texts", "vectors", "crops"):
        op.create_table(shelf, _id(), sa.Column("content", sa.LargeBinary, nullable=False))
    op.create_table(
        "free_slots",
        sa.Column("shelf", sa.Text, primary_key=True),
        sa.Column("size", sa.Integer, primary_key=True),
        sa.Column("slot", Id, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "coded_galleries",
        sa.Column("id", Id, sa.ForeignKey("galleries.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("fingerprint", sa.Text),
        sa.Column("people", Id, nullable=False),
        sa.Column("faces", Id, nullable=False),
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
    _create_check_tables()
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


def _create_check_tables() -> None:
    op.create_table(
        "checks",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column(
            "gallery_id", Id, sa.ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("max_false_pairs", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("lease", Id),
        sa.Column("deaths", sa.Integer, nullable=False),
        sa.Column("people", Id),
        sa.Column("failure", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.Index("checks_by_gallery", "gallery_id", "id"),
        sa.Index("checks_by_state", "state", "id"),
    )
    op.create_table(
        "duplicate_pairs",
        *_place_in_check(),
        sa.Column("rank", Id, nullable=False),
        sa.Column("face_id", Id, nullable=False),
        sa.Column("other_face_id", Id, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("false_pairs", sa.Double, nullable=False),
        sa.Index("duplicate_pairs_by_rank", "check_id", "rank"),
    )
    op.create_table(
        "misfits",
        *_place_in_check(),
        sa.Column("face_id", Id, nullable=False),
        sa.Column("other_face_id", Id, nullable=False),
        sa.Column("lookalike_face_id", Id),
    )


def _place_in_check() -> tuple[sa.Column[int], sa.Column[int]]:
    return (
        sa.Column("check_id", Id, sa.ForeignKey("checks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("place", Id, primary_key=True, autoincrement=False),
    )
