"""The tables as they are today. Every change here needs a migration.

Rows have ascending integer ids, from one counter in `state`, which never leave the service. Callers
see random UUIDs. Whatever identifies a person lies in a slot: see `erasable_blobs.py`.
"""

from datetime import UTC, datetime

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
)

faces = Table(
    "faces",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, nullable=False),
    Column("person_id", Id, ForeignKey("people.id"), nullable=False),
    Column("features_slot", Id, nullable=False),  # little-endian float32
    Column("cues", LargeBinary),  # likewise; null for a face that came as an embedding
    Column("quality", JSON(none_as_null=True)),
    Column("crop_slot", Id),
    Column("photo_hash", Id),  # tells a photo that is sent again, whatever the encoder is by then
    # The same from the next encoder, until all faces have them.
    Column("next_features_slot", Id),
    Column("next_cues", LargeBinary),
    Column("next_quality", JSON(none_as_null=True)),
    Column("created_at", UtcTime, nullable=False),
    Index("faces_by_uuid", "uuid", unique=True),
    Index("faces_by_person", "person_id", "id"),
    Index("faces_by_gallery", "gallery_id", "id"),
)

# Apart from one another, so that start-up reads no JPEG and a search by label no embeddings.
texts, vectors, crops = (
    Table(name, metadata, _id(), Column("content", LargeBinary, nullable=False))
    for name in ("texts", "vectors", "crops")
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

# With both ids: that person's faces changed. With the gallery's alone: it was emptied. With
# neither: the galleries or the keys changed.
changes = Table("changes", metadata, _id(), Column("gallery_id", Id), Column("person_id", Id))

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

checks = Table(
    "checks",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("max_false_pairs", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("lease", Id),  # held by the process that runs it
    Column("deaths", Integer, nullable=False),  # how many leases have run out
    Column("people", Id),
    Column("failure", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    Index("checks_by_gallery", "gallery_id", "id"),
    Index("checks_by_state", "state", "id"),
)


def _place_in_check() -> tuple[Column[int], Column[int]]:
    return (
        Column("check_id", Id, ForeignKey("checks.id", ondelete="CASCADE"), primary_key=True),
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
