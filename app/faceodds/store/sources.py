"""A photo's hash under a source, and giving sightings another source."""

import hashlib
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, select, update

from faceodds.errors import ConflictError
from faceodds.store.contents import SOURCE_BYTES, TEXTS, padded, source_bucket
from faceodds.store.tables import sightings
from faceodds.store.write import Write

_MOVE = update(sightings).where(sightings.c.id == bindparam("row_id"))


def sourced_hash(source: str, *contents: bytes) -> int:
    """Of two parts, so that the source's can be exchanged without the photo."""
    return _hash(b"source", source.encode()) ^ _hash(b"photo", *contents)


def photos_from(connection: Connection, gallery_id: int, source: str) -> Sequence[int]:
    """Their hashes."""
    query = select(sightings.c.photo_hash).where(
        sightings.c.source_bucket == source_bucket(source),
        SOURCE_BYTES.in_([padded(source.encode())]),
        sightings.c.gallery_id + 0 == gallery_id,
    )
    return connection.scalars(query.distinct()).all()


def change_source(
    write: Write, gallery_id: int, photo_hashes: Collection[int], old: str, new: str
) -> int:
    """Gives how many sightings those photos have. The old text is erased. No audit."""
    connection, change = write.connection, sourced_hash(old) ^ sourced_hash(new)
    is_here = sightings.c.gallery_id + 0 == gallery_id
    arrived = sightings.c.photo_hash.in_([one ^ change for one in photo_hashes])
    if connection.scalar(select(sightings.c.id).where(is_here, arrived).limit(1)):
        raise ConflictError(
            "sighting_exists",
            "The new source has sightings of the same photo. Erase those of one source instead.",
        )
    moved = is_here & sightings.c.photo_hash.in_(photo_hashes)
    found = connection.execute(select(sightings.c.id, sightings.c.photo_hash).where(moved)).all()
    TEXTS.erase(write, select(sightings.c.source_slot).where(moved))
    slots = TEXTS.fill(write, [padded(new.encode())] * len(found))
    rows = [
        {"row_id": row_id, "photo_hash": photo_hash ^ change, "source_slot": slot}
        for (row_id, photo_hash), slot in zip(found, slots, strict=True)
    ]
    if rows:
        connection.execute(_MOVE.values(source_bucket=source_bucket(new)), rows)
    return len(rows)


def _hash(kind: bytes, *contents: bytes) -> int:
    digest = hashlib.blake2b(digest_size=8, person=kind)
    for content in contents:
        digest.update(content)
    return int.from_bytes(digest.digest()) >> 1
