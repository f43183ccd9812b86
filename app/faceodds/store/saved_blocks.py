"""The saved search indexes, as blocks in erasable slots. What a block holds is opaque here.

A block stands for every searchable face of the people, or every sighting, in a span of row ids.
The write that changes one of them outdates the block, and a write that erases anything zeroes all
outdated blocks. So a block is either true or unused, and none holds an erased face.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, true, update

from faceodds.store.erasable_blobs import ErasableBlobs
from faceodds.store.state import log_reaches
from faceodds.store.tables import changes, saved_blocks, saved_rows
from faceodds.store.write import Write

NO_END = 2**63 - 1
_BLOCKS_AT_ONCE = 64


class Shelf(NamedTuple):
    """Which index a block belongs to."""

    gallery_id: int
    kind: Literal["faces", "sightings"]


class Span(NamedTuple):
    """The row ids above `after`, up to and with `last`."""

    after: int
    last: int


class Block(NamedTuple):
    span: Span
    content: bytes


_ROWS = ErasableBlobs(saved_rows)
_OWN = saved_blocks.c
_ON_SHELF = (_OWN.gallery_id == bindparam("gallery")) & (_OWN.kind == bindparam("of"))
_IS_OUTDATED = _OWN.outdated == true()
_OUTDATED = select(_OWN.slot).where(_IS_OUTDATED)
_ANY_OUTDATED = select(_OUTDATED.exists())
_FORGET_OUTDATED = delete(saved_blocks).where(_IS_OUTDATED)
_SPANS = select(_OWN.after_id, _OWN.last_id).where(_ON_SHELF).order_by(_OWN.last_id)
_LATER = _SPANS.where(_OWN.last_id > bindparam("after"))
_PAGE = (
    _LATER.add_columns(saved_rows.c.content)
    .join_from(saved_blocks, saved_rows, saved_rows.c.id == _OWN.slot)
    .where(_OWN.after_id >= bindparam("after"), _OWN.outdated.is_not(True))
    .limit(_BLOCKS_AT_ONCE)
)
_END = select(func.min(_OWN.last_id)).where(_ON_SHELF, _OWN.last_id >= bindparam("last"))
_OVERLAPPING = _LATER.where(
    _OWN.last_id <= func.coalesce(_END.correlate(None).scalar_subquery(), bindparam("last")),
    _OWN.after_id < bindparam("last"),
)
_OUTDATE_ALL = update(saved_blocks).values(outdated=True)
_OUTDATE = _OUTDATE_ALL.where(_ON_SHELF, _OWN.last_id == bindparam("last"))


def pages_of_blocks(connection: Connection, shelf: Shelf) -> Iterator[list[Block]]:
    """Those in use, ascending. No read stays open between pages, and no two blocks overlap."""
    after = 0
    while rows := connection.execute(_PAGE, _place(shelf, Span(after, NO_END))).all():
        yield [Block(Span(row.after_id, row.last_id), row.content) for row in rows]
        after = rows[-1].last_id


def unsaved_spans(connection: Connection, shelf: Shelf) -> list[Span]:
    """The gaps between blocks, and then all beyond the last."""
    saved = _overlapping(connection, shelf, Span(0, NO_END))
    starts, ends = [0, *(span.last for span in saved)], [*(span.after for span in saved), NO_END]
    return [Span(*ids) for ids in zip(starts, ends, strict=True) if ids[0] < ids[1]]


def save_blocks(write: Write, shelf: Shelf, blocks: Sequence[Block], version: int) -> bool:
    """Adjoining blocks, made from the store as it was at `version`.

    Refused if one of their faces has changed since, or another process was quicker.
    """
    whole, connection = Span(blocks[0].span.after, blocks[-1].span.last), write.connection
    if _overlapping(connection, shelf, whole) or _has_changed(connection, shelf, whole, version):
        return False
    slots = _ROWS.fill(write, [block.content for block in blocks])
    rows = [
        dict(zip(_OWN.keys(), (*shelf, span.last, span.after, slot, False), strict=True))
        for (span, _), slot in zip(blocks, slots, strict=True)
    ]
    write.insert(saved_blocks, rows)
    return True


def outdate(write: Write, shelf: Shelf, spans: Sequence[Span]) -> None:
    if spans:
        write.connection.execute(_OUTDATE, [_place(shelf, span) for span in spans])


def has_outdated(connection: Connection) -> bool:
    return bool(connection.scalar(_ANY_OUTDATED))


def discard_outdated(write: Write) -> None:
    if has_outdated(write.connection):
        _ROWS.release(write, _OUTDATED)
        write.connection.execute(_FORGET_OUTDATED)


def follow_write(write: Write) -> None:
    """Every write ends with this. It goes by what the write tells the indexes in memory."""
    changed: dict[Shelf, list[int]] = defaultdict(list)
    if write.changes_everything:
        write.connection.execute(_OUTDATE_ALL)
    for gallery_id, person_id in write.changes:
        if gallery_id is not None and person_id is not None:
            changed[Shelf(gallery_id, "faces")].append(person_id)
        elif gallery_id is not None:
            write.connection.execute(_OUTDATE_ALL.where(_OWN.gallery_id == gallery_id))
    for gallery_id, sighting_id in write.sighting_changes:
        changed[Shelf(gallery_id, "sightings")].append(sighting_id)
    for shelf, ids in changed.items():
        ids.sort()
        if ids[0] >= write.first_new_id:  # Newcomers are in no block.
            continue
        near = _overlapping(write.connection, shelf, Span(ids[0] - 1, ids[-1]))
        hit = [
            span for span in near if bisect_right(ids, span.after) < bisect_right(ids, span.last)
        ]
        outdate(write, shelf, hit)
    # All of them: a face that is erased may have belonged to somebody else before.
    if write.erases:
        discard_outdated(write)


def _overlapping(connection: Connection, shelf: Shelf, span: Span) -> list[Span]:
    return [Span(*row) for row in connection.execute(_OVERLAPPING, _place(shelf, span))]


def _has_changed(connection: Connection, shelf: Shelf, span: Span, version: int) -> bool:
    logged = changes.c
    row_id: ColumnElement[int] = logged.person_id if shelf.kind == "faces" else logged.sighting_id
    emptied = logged.person_id.is_(None) & logged.sighting_id.is_(None)
    since = select(logged.id).where(
        logged.id > version,
        logged.gallery_id == shelf.gallery_id,
        row_id.between(span.after + 1, span.last) | emptied,
    )
    return not log_reaches(connection, version) or bool(connection.scalar(select(since.exists())))


def _place(shelf: Shelf, span: Span) -> dict[str, int | str]:
    return {"gallery": shelf.gallery_id, "of": shelf.kind, "after": span.after, "last": span.last}
