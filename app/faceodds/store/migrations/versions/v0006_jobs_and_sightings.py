"""Checks become one kind of job. Sightings, their groups, and what users said of those."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    _turn_checks_into_jobs()
    _create_sighting_tables()
    op.add_column("changes", sa.Column("sighting_id", Id))
    for column in (
        sa.Column("sightings", Id, nullable=False, server_default="0"),
        sa.Column("sighting_days", sa.Double),
        sa.Column(
            "identify_keys_add_sightings", sa.Boolean, nullable=False, server_default=sa.false()
        ),
    ):
        op.add_column("galleries", column)


def _turn_checks_into_jobs() -> None:
    op.rename_table("checks", "jobs")
    for name, column in (("gallery", "gallery_id"), ("state", "state")):
        op.drop_index(f"checks_by_{name}")
        op.create_index(f"jobs_by_{name}", "jobs", [column, "id"])
    op.add_column("jobs", sa.Column("kind", sa.Text, nullable=False, server_default="check"))
    op.add_column("jobs", sa.Column("details", sa.JSON, nullable=False, server_default="{}"))
    moved = "max_false_pairs", "people"
    jobs = sa.table("jobs", sa.column("id"), sa.column("details", sa.JSON), *map(sa.column, moved))
    connection = op.get_bind()
    for row in connection.execute(sa.select(jobs)).mappings().all():
        details = {name: row[name] for name in moved}
        connection.execute(jobs.update().where(jobs.c.id == row["id"]).values(details=details))
    for name in moved:
        op.drop_column("jobs", name)


def _id() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True, autoincrement=False)


def _create_sighting_tables() -> None:
    op.create_table(
        "groups",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("gallery_id", Id, nullable=False),
        sa.Column("person_id", Id, sa.ForeignKey("people.id")),
        sa.Column("size", Id, nullable=False),
        sa.Column("edit_id", Id, nullable=False),
        sa.Index("groups_by_uuid", "uuid", unique=True),
        sa.Index("groups_by_size", "gallery_id", "size", "id"),
        sa.Index("groups_by_person", "person_id"),
    )
    op.create_table(
        "sightings",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column("gallery_id", Id, nullable=False),
        sa.Column("photo_id", Id, nullable=False),
        sa.Column("photo_hash", Id, nullable=False),
        sa.Column("source_slot", Id, nullable=False),
        sa.Column("source_bucket", sa.Integer, nullable=False),
        sa.Column("seen_at", sa.DateTime, nullable=False),
        sa.Column("box", sa.JSON),
        sa.Column("features_slot", Id, nullable=False),
        sa.Column("cues", sa.LargeBinary),
        sa.Column("quality", sa.JSON),
        sa.Column("crop_slot", Id),
        sa.Column("next_features_slot", Id),
        sa.Column("next_cues", sa.LargeBinary),
        sa.Column("next_quality", sa.JSON),
        sa.Column("group_id", Id, sa.ForeignKey("groups.id")),
        sa.Column("recognised", sa.Boolean, nullable=False),
        sa.Column("face_id", Id),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("sightings_by_uuid", "uuid", unique=True),
        sa.Index("sightings_by_gallery", "gallery_id", "id"),
        sa.Index("sightings_by_time", "gallery_id", "seen_at", "id"),
        sa.Index("sightings_by_age", "gallery_id", "created_at"),
        sa.Index("sightings_by_photo", "photo_hash"),
        sa.Index("sightings_by_source", "source_bucket"),
        sa.Index("sightings_by_group", "group_id", "seen_at", "id"),
        sa.Index("sightings_by_sample", "group_id", "recognised", "photo_hash", "id"),
    )
    op.create_table(
        "rejections",
        sa.Column(
            "sighting_id", Id, sa.ForeignKey("sightings.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("other_id", Id, primary_key=True),
        sa.Column("edit_id", Id, primary_key=True),
        sa.Index("rejections_by_other", "other_id"),
        sa.Index("rejections_by_edit", "edit_id"),
    )
    op.create_table(
        "edits",
        _id(),
        sa.Column("uuid", sa.Text, nullable=False),
        sa.Column(
            "gallery_id", Id, sa.ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("group_id", Id, nullable=False),
        sa.Column("undo", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Index("edits_by_gallery", "gallery_id", "id"),
    )
