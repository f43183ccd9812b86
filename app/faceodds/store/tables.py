"""The tables as they are today. Every change here needs a migration.

Rows have ascending integer ids, from one counter in `state`, which never leave the service. Callers
see random UUIDs. Whatever identifies a person lies in a slot: see `erasable_blobs.py`.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

# SQLite keys a table by its id only if the type is spelled INTEGER, which is 64 bits there.
Id = BigInteger().with_variant(Integer, "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, since SQLite has none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True, autoincrement=False)


def _encoded_face() -> tuple[Column[Any], ...]:
    return (
        Column("features_slot", Id, nullable=False),  # little-endian float32
        Column("cues", LargeBinary),  # likewise; null for a face that came as an embedding
        Column("quality", JSON(none_as_null=True)),
        Column("crop_slot", Id),
        # The same from the next encoder, until all faces have them.
        Column("next_features_slot", Id),
        Column("next_cues", LargeBinary),
        Column("next_quality", JSON(none_as_null=True)),
    )


metadata = MetaData()

state = Table(
    "state",
    metadata,
    _id(),
    Column("last_id", Id, nullable=False),
    Column("version", Id, nullable=False),  # the id of the latest row of `changes`
    # Both are null until the first face is enrolled.
    Column("model", Text),
    Column("encoder", Text),
    # The model of the latest service to start, and its fingerprint. No other may serve.
    Column("running_model", Text),
    Column("running_fingerprint", Text),
    Column("next_encoder", Text),  # while the faces are being re-encoded
    Column("model_choice", Text, nullable=False, server_default="automatic"),  # a `ModelChoice`
)

galleries = Table(
    "galleries",
    metadata,
    _id(),
    Column("name", Text, nullable=False),
    Column("people", Id, nullable=False),
    Column("faces", Id, nullable=False),
    Column("max_false_match_rate", Double),
    Column("keep_crops", Boolean, nullable=False),
    Column("audit_decisions", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("sightings", Id, nullable=False, server_default="0"),
    Column("sighting_days", Double),
    Column("identify_keys_add_sightings", Boolean, nullable=False, server_default=false()),
    Index("galleries_by_name", "name", unique=True),
)

people = Table(
    "people",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id"), nullable=False),
    Column("label_slot", Id, nullable=False),
    Column("label_bucket", Integer, nullable=False),
    Column("metadata_slot", Id),
    Column("suspended", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Index("people_by_uuid", "uuid", unique=True),
    Index("people_by_label", "gallery_id", "label_bucket"),
    Index("people_by_gallery", "gallery_id", "id"),
    Index(
        "people_suspended",
        "gallery_id",
        "id",
        sqlite_where=text("suspended = 1"),
        postgresql_where=text("suspended"),
    ),
)

faces = Table(
    "faces",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, nullable=False),
    Column("person_id", Id, ForeignKey("people.id"), nullable=False),
    *_encoded_face(),
    Column("photo_hash", Id),  # tells a photo that is sent again, whatever the encoder is by then
    Column("created_at", UtcTime, nullable=False),
    Index("faces_by_uuid", "uuid", unique=True),
    Index("faces_by_person", "person_id", "id"),
    Index("faces_by_gallery", "gallery_id", "id"),
)

# The sightings of one person. A sighting has a name only through its group.
groups = Table(
    "groups",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, nullable=False),
    Column("person_id", Id, ForeignKey("people.id")),
    Column("size", Id, nullable=False),  # An edit that empties a group leaves it, to be undone.
    Column("edit_id", Id, nullable=False),  # of the latest edit, or undoing, that touched it; or 0
    Index("groups_by_uuid", "uuid", unique=True),
    Index("groups_by_size", "gallery_id", "size", "id"),
    Index("groups_by_person", "person_id"),
)

sightings = Table(
    "sightings",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, nullable=False),
    Column("photo_id", Id, nullable=False),  # The faces of one photo share it. It is no table's.
    Column("photo_hash", Id, nullable=False),
    Column("source_slot", Id, nullable=False),
    Column("source_bucket", Integer, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("box", JSON(none_as_null=True)),
    *_encoded_face(),
    Column("group_id", Id, ForeignKey("groups.id")),
    # Identify put it in its group. It then draws no other face in, lest one error become many.
    Column("recognised", Boolean, nullable=False),
    Column("face_id", Id),  # the face that was enrolled from it, which may be gone
    Column("created_at", UtcTime, nullable=False),
    Index("sightings_by_uuid", "uuid", unique=True),
    Index("sightings_by_gallery", "gallery_id", "id"),
    Index("sightings_by_time", "gallery_id", "seen_at", "id"),
    Index("sightings_by_age", "gallery_id", "created_at"),
    Index("sightings_by_photo", "photo_hash"),
    Index("sightings_by_source", "source_bucket"),
    Index("sightings_by_group", "group_id", "seen_at", "id"),
    # In the order of their hashes, the first few of a group are a fair sample.
    Index("sightings_by_sample", "group_id", "recognised", "photo_hash", "id"),
)

# A user said that the sighting is not of this group or person. No two tables share an id.
rejections = Table(
    "rejections",
    metadata,
    Column("sighting_id", Id, ForeignKey("sightings.id", ondelete="CASCADE"), primary_key=True),
    Column("other_id", Id, primary_key=True),
    Column("edit_id", Id, primary_key=True),
    Index("rejections_by_other", "other_id"),
    Index("rejections_by_edit", "edit_id"),
)

edits = Table(
    "edits",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("action", Text, nullable=False),
    Column("group_id", Id, nullable=False),
    Column("undo", JSON, nullable=False),  # an `Undo`, which holds only ids
    Column("created_at", UtcTime, nullable=False),
    Index("edits_by_gallery", "gallery_id", "id"),
)

different_people = Table(
    "different_people",
    metadata,
    Column("person_id", Id, ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Column("other_person_id", Id, ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Index("different_people_by_other", "other_person_id"),
)

# See `label_index.py`.
label_blocks = Table(
    "label_blocks",
    metadata,
    Column("gallery_id", Id, primary_key=True),
    Column("first_person_id", Id, primary_key=True),
    Column("slot", Id, nullable=False),  # in `label_keys`: a line for each person
    Column("person_ids", LargeBinary, nullable=False),  # little-endian int64, ascending
)

# See `saved_blocks.py`.
saved_blocks = Table(
    "saved_blocks",
    metadata,
    Column("gallery_id", Id, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("last_id", Id, primary_key=True),
    Column("after_id", Id, nullable=False),
    Column("slot", Id, nullable=False),  # in `saved_rows`
    Column("outdated", Boolean, nullable=False),
    Index("saved_blocks_by_state", "outdated"),
)

# Apart from one another, so that start-up reads no JPEG and a search by label no embeddings.
texts, vectors, crops, label_keys, saved_rows = (
    Table(name, metadata, _id(), Column("content", LargeBinary, nullable=False))
    for name in ("texts", "vectors", "crops", "label_keys", "saved_rows")
)

free_slots = Table(
    "free_slots",
    metadata,
    Column("shelf", Text, primary_key=True),  # the name of the slot's table
    Column("size", Integer, primary_key=True),
    Column("slot", Id, primary_key=True),
    sqlite_with_rowid=False,
)

# The galleries that are searched through pgvector, with their people and faces that may match.
coded_galleries = Table(
    "coded_galleries",
    metadata,
    Column("id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), primary_key=True),
    Column("fingerprint", Text),  # of the model that made the codes; null if they are outdated
    Column("people", Id, nullable=False),
    Column("faces", Id, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    # Ids, so that a rename keeps access and a new gallery under an old name gives none.
    Column("gallery_ids", JSON(none_as_null=True)),
    Column("rate_limit", Integer),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
    Column("expires_at", UtcTime),
    Index("keys_by_digest", "digest", unique=True),
)

# With a person's id: their faces changed. With a sighting's: it came or went. With the gallery's
# alone: it was emptied. With none: the galleries or the keys changed.
changes = Table(
    "changes",
    metadata,
    _id(),
    *(Column(f"{of}_id", Id) for of in ("gallery", "person", "sighting")),
)

audit = Table(
    "audit",
    metadata,
    _id(),
    Column("at", UtcTime, nullable=False),
    Column("key_id", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("gallery", Text),
    Column("person_id", Text),
    Column("face_id", Text),
    Column("detail", Text),
    # Of a decision: its own rate, and the limit that it was held to.
    Column("false_match_rate", Double),
    Column("max_false_match_rate", Double),
    Index("audit_by_time", "at"),
    Index("audit_by_person", "person_id", "id"),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False, server_default="check"),
    Column("details", JSON, nullable=False, server_default="{}"),  # its settings and its outcome
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("lease", Id),  # held by the process that runs it
    Column("deaths", Integer, nullable=False),  # how many leases have run out
    Column("failure", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Index("jobs_by_gallery", "gallery_id", "id"),
    Index("jobs_by_state", "state", "id"),
)


def _place_in_check() -> tuple[Column[int], Column[int]]:
    return (
        Column("check_id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("place", Id, primary_key=True, autoincrement=False),
    )


# Findings hold only the ids of faces, which may be gone or have changed hands when they are read.
duplicate_pairs = Table(
    "duplicate_pairs",
    metadata,
    *_place_in_check(),
    Column("rank", Id, nullable=False),  # of its group
    Column("face_id", Id, nullable=False),
    Column("other_face_id", Id, nullable=False),
    Column("score", Double, nullable=False),
    Column("false_pairs", Double, nullable=False),
    Index("duplicate_pairs_by_rank", "check_id", "rank"),
)

misfits = Table(
    "misfits",
    metadata,
    *_place_in_check(),
    Column("face_id", Id, nullable=False),
    Column("other_face_id", Id, nullable=False),
    Column("lookalike_face_id", Id),
)
