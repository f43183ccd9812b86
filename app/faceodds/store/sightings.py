"""Adding and erasing sightings. `sighting_lists.py` reads them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from faceodds.results import Box
from faceodds.store.contents import TEXTS, padded, source_bucket
from faceodds.store.faces import NewFace, encoded_columns, erase_encoded
from faceodds.store.records import GalleryRecord
from faceodds.store.tables import edits, groups, rejections, sightings
from faceodds.store.write import CHANGES_KEPT, Write

# Well under each database's limit on parameters, and few enough to keep no writer waiting.
IDS_AT_ONCE = 2000


@dataclass(frozen=True)
class NewSighting:
    """The face's id, uuid and date are the sighting's. `tables.sightings` explains the rest."""

    face: NewFace
    source: str
    seen_at: datetime
    box: Box | None
    photo_id: int
    group_id: int | None = None
    recognised: bool = False
    face_id: int | None = None


def in_chunks(row_ids: Collection[int]) -> Iterator[list[int]]:
    listed = sorted(row_ids)
    return (listed[start : start + IDS_AT_ONCE] for start in range(0, len(listed), IDS_AT_ONCE))


def add_sightings(write: Write, gallery: GalleryRecord, new: Sequence[NewSighting]) -> None:
    """The caller audits, and keeps the sizes of their groups."""
    sources = TEXTS.fill(write, [padded(one.source.encode()) for one in new])
    encoded = encoded_columns(write, gallery, [one.face for one in new])
    rows = [
        columns
        | {
            "photo_id": one.photo_id,
            "source_slot": source_slot,
            "source_bucket": source_bucket(one.source),
            "seen_at": one.seen_at,
            "box": one.box and one.box.model_dump(),
            "group_id": one.group_id,
            "recognised": one.recognised,
            "face_id": one.face_id,
        }
        for one, source_slot, columns in zip(new, sources, encoded, strict=True)
    ]
    write.insert(sightings, rows)
    write.added_sightings[gallery.id] += len(rows)
    write.sightings_changed(gallery.id, [columns["id"] for columns in encoded])


def add_groups(write: Write, gallery_id: int, people: Sequence[int | None]) -> list[int]:
    """An empty group for each of these row ids of people, or for nobody."""
    shared = {"gallery_id": gallery_id, "size": 0, "edit_id": 0}
    row_ids = [write.new_id() for _ in people]
    rows = [
        {"id": row_id, "uuid": str(uuid4()), "person_id": person_id, **shared}
        for row_id, person_id in zip(row_ids, people, strict=True)
    ]
    write.insert(groups, rows)
    return row_ids


def grow_group(write: Write, group_id: int) -> None:
    """By one. Unlike a recount, it costs the same however large the group is."""
    write.connection.execute(update(groups).filter_by(id=group_id).values(size=groups.c.size + 1))


def recount_groups(write: Write, group_ids: Collection[int], *, drop_empty: bool = False) -> None:
    size = select(func.count()).where(sightings.c.group_id == groups.c.id).scalar_subquery()
    for some in in_chunks(group_ids):
        write.connection.execute(update(groups).where(groups.c.id.in_(some)).values(size=size))
        if drop_empty:
            write.connection.execute(
                delete(groups).where(groups.c.id.in_(some), groups.c.size == 0)
            )


def added_before(connection: Connection, gallery_id: int, time: datetime) -> Sequence[int]:
    """As many as one write should erase."""
    old = select(sightings.c.id).where(
        sightings.c.gallery_id == gallery_id, sightings.c.created_at < time
    )
    return connection.scalars(old.limit(IDS_AT_ONCE)).all()


def erase_sightings(write: Write, gallery_id: int, row_ids: Collection[int]) -> int:
    """Gives how many were still there. A face that was enrolled from one stays. No audit."""
    erased = 0
    for some in in_chunks(row_ids):
        doomed = sightings.c.id.in_(some) & (sightings.c.gallery_id + 0 == gallery_id)
        their_groups = write.connection.scalars(select(sightings.c.group_id).where(doomed)).all()
        erased += _erase(write, doomed)
        recount_groups(write, set(filter(None, their_groups)), drop_empty=True)
    write.added_sightings[gallery_id] -= erased
    write.sightings_changed(gallery_id, row_ids)
    return erased


def erase_sightings_of(write: Write, gallery_id: int, person_id: int) -> None:
    theirs = groups.c.person_id == person_id
    named = select(sightings.c.id).join(groups).where(theirs)
    erase_sightings(write, gallery_id, write.connection.scalars(named).all())
    write.connection.execute(delete(groups).where(theirs))


def erase_every_sighting(write: Write, gallery_id: int | None) -> None:
    """Of one gallery, or of all. The caller keeps the counts and logs."""
    doomed = {
        table: table.c.gallery_id == (table.c.gallery_id if gallery_id is None else gallery_id)
        for table in (sightings, groups, edits)
    }
    _erase(write, doomed.pop(sightings))
    for table, rows in doomed.items():
        write.connection.execute(delete(table).where(rows))


def hand_over_sightings(write: Write, person_id: int, *, to: int) -> None:
    """For a merge of two people, with what was said not to be the first."""
    write.connection.execute(update(groups).filter_by(person_id=person_id).values(person_id=to))
    copy_rejections(write, person_id, to=to, edit_id=write.new_id())


def copy_rejections(write: Write, other_id: int, *, to: int, edit_id: int) -> None:
    rejected = select(rejections.c.sighting_id).filter_by(other_id=other_id).distinct()
    add_rejections(write, write.connection.scalars(rejected).all(), to, edit_id)


def add_rejections(write: Write, row_ids: Collection[int], other_id: int, edit_id: int) -> None:
    rows = [{"sighting_id": one, "other_id": other_id, "edit_id": edit_id} for one in row_ids]
    write.insert(rejections, rows)


def move_sightings_to_gallery(write: Write, merged: GalleryRecord, kept: GalleryRecord) -> None:
    theirs = select(sightings.c.id).filter_by(gallery_id=merged.id)
    count = merged.sightings + write.added_sightings[merged.id]
    if count > CHANGES_KEPT:  # The log would not hold them.
        write.everything_changed()
    else:
        write.sightings_changed(kept.id, write.connection.scalars(theirs).all())
    write.added_sightings[kept.id] += count
    for table in (sightings, groups):
        write.connection.execute(
            update(table).filter_by(gallery_id=merged.id).values(gallery_id=kept.id)
        )


def _erase(write: Write, doomed: ColumnElement[bool]) -> int:
    TEXTS.erase(write, select(sightings.c.source_slot).where(doomed))
    return erase_encoded(write, sightings, doomed)
