"""The tables as they are today. Every change here needs a migration.

Rows have ascending integer ids, from one counter in `state`, which never leave the service. Callers
see random UUIDs.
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
    Column("label", Text, nullable=False),
    Column("folded_label", Text, nullable=False),  # for searches that ignore case
    Column("metadata", JSON, nullable=False),
    Column("suspended", Boolean, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Index("people_by_uuid", "uuid", unique=True),
    Index("people_by_label", "gallery_id", "label", unique=True),
    Index("people_by_folded_label", "gallery_id", "folded_label"),
    Index("people_by_gallery", "gallery_id", "id"),
)

faces = Table(
    "faces",
    metadata,
    _id(),
    Column("uuid", Text, nullable=False),
    Column("gallery_id", Id, nullable=False),
    Column("person_id", Id, ForeignKey("people.id"), nullable=False),
    Column("features", LargeBinary, nullable=False),  # little-endian float32
    Column("cues", LargeBinary),  # likewise; null for a face that came as an embedding
    Column("quality", JSON(none_as_null=True)),
    Column("created_at", UtcTime, nullable=False),
    Index("faces_by_uuid", "uuid", unique=True),
    Index("faces_by_person", "person_id", "id"),
    Index("faces_by_gallery", "gallery_id", "id"),
)

# Apart from `faces`, so that start-up reads no JPEG.
crops = Table(
    "crops",
    metadata,
    Column("face_id", Id, ForeignKey("faces.id"), primary_key=True, autoincrement=False),
    Column("jpeg", LargeBinary, nullable=False),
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
)
