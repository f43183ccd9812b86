"""The labels' search keys, in blocks of people with neighbouring ids.

A database's own index would keep stale copies of an erased label, and a scan of one row a person is
slow. A block lies in an erasable slot, and a million people's blocks are only 8,000 rows.
"""

import heapq
import struct
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, true

from faceodds.folding import holds, search_key
from faceodds.records import PeopleOrder
from faceodds.store.contents import padded
from faceodds.store.erasable_blobs import ErasableBlobs
from faceodds.store.reading import AnyRow
from faceodds.store.tables import label_blocks, label_keys
from faceodds.store.write import Write

PEOPLE_PER_BLOCK = 128

_KEYS = ErasableBlobs(label_keys)
_FIRST = label_blocks.c.first_person_id
_IN_GALLERY = label_blocks.c.gallery_id == bindparam("gallery")
_BLOCKS = select(_FIRST, label_blocks.c.person_ids, label_keys.c.content).join_from(
    label_blocks, label_keys, label_keys.c.id == label_blocks.c.slot
)
_START = select(func.max(_FIRST)).where(_IN_GALLERY, bindparam("low") >= _FIRST).correlate(None)
_SPANNING = _BLOCKS.where(
    _IN_GALLERY, _FIRST.between(func.coalesce(_START.scalar_subquery(), 0), bindparam("high"))
)


class Entry(NamedTuple):
    key: str
    person_id: int


def index_labels(write: Write, gallery_id: int, labels: Mapping[int, str | None]) -> None:
    """By people's row ids. None takes a person out."""
    keys = {row: None if label is None else search_key(label) for row, label in labels.items()}
    _put(write, gallery_id, keys)


def move_labels(write: Write, *, source: int, target: int) -> None:
    """All of one gallery's, to another."""
    keys = _keys_in(write.connection.execute(_BLOCKS.where(_IN_GALLERY), {"gallery": source}))
    forget_labels(write, source)
    _put(write, target, keys)


def forget_labels(write: Write, gallery_id: int | None) -> None:
    """A gallery's, or with None every gallery's."""
    _drop(write, true() if gallery_id is None else label_blocks.c.gallery_id == gallery_id)


def find_labels(
    connection: Connection,
    gallery_id: int,
    terms: Sequence[str],
    order: PeopleOrder,
    after: Entry | None,
    limit: int,
) -> list[Entry]:
    """The first `limit` entries, in that order, whose keys hold every term."""
    find = func.instr if connection.dialect.name == "sqlite" else func.pg_catalog.position
    query = _BLOCKS.where(
        label_blocks.c.gallery_id == gallery_id,
        *(find(label_keys.c.content, term.encode()) > 0 for term in terms),
    )

    def entries(backwards: bool) -> Generator[tuple[str, int]]:
        ordered = query.order_by(_FIRST.desc() if backwards else _FIRST)
        with closing(connection.execute(ordered)) as blocks:
            for block in blocks:
                found = _entries_of(block)
                for term in terms:
                    found = [entry for entry in found if term in entry[0]]
                yield from reversed(found) if backwards else found

    def is_found(entry: tuple[str, int]) -> bool:
        return all(holds(entry[0], term) for term in terms)

    with closing(entries(backwards=order == "newest")) as likely:
        if order == "name":
            later = (e for e in likely if after is None or e > after)
            first = heapq.nsmallest(limit, filter(is_found, later) if terms else later)
        else:
            sign = -1 if order == "newest" else 1
            later = (e for e in likely if after is None or sign * (e[1] - after.person_id) > 0)
            first = list(islice(filter(is_found, later), limit))
    return [Entry(*entry) for entry in first]


def blocks_of(keys: Mapping[int, str]) -> Iterator[tuple[int, bytes, bytes]]:
    """Each block's first id, packed ids and content."""
    everybody = sorted(keys)
    for start in range(0, len(everybody), PEOPLE_PER_BLOCK):
        ids = everybody[start : start + PEOPLE_PER_BLOCK]
        lines = "".join(f"{keys[row_id]}\n" for row_id in ids)
        yield ids[0], struct.pack(f"<{len(ids)}q", *ids), padded(lines.encode())


def _put(write: Write, gallery_id: int, changes: Mapping[int, str | None]) -> None:
    if not changes:
        return
    span = {"gallery": gallery_id, "low": min(changes), "high": max(changes)}
    old = write.connection.execute(_SPANNING, span).all()
    if old:
        firsts = [block.first_person_id for block in old]
        spanned = _FIRST.between(min(firsts), max(firsts))
        _drop(write, (label_blocks.c.gallery_id == gallery_id) & spanned)
    keys = {**_keys_in(old), **changes}
    new = list(blocks_of({row_id: key for row_id, key in keys.items() if key is not None}))
    slots = _KEYS.fill(write, [content for _, _, content in new])
    rows = [
        {"gallery_id": gallery_id, "first_person_id": first, "person_ids": ids, "slot": slot}
        for (first, ids, _), slot in zip(new, slots, strict=True)
    ]
    write.insert(label_blocks, rows)


def _drop(write: Write, doomed: ColumnElement[bool]) -> None:
    # Whoever takes a label away also erases its own slot, and that empties the log.
    _KEYS.release(write, select(label_blocks.c.slot).where(doomed))
    write.connection.execute(delete(label_blocks).where(doomed))


def _keys_in(blocks: Iterable[AnyRow]) -> dict[int, str]:
    return {row_id: key for block in blocks for key, row_id in _entries_of(block)}


def _entries_of(block: AnyRow) -> list[tuple[str, int]]:
    ids = struct.unpack(f"<{len(block.person_ids) // 8}q", block.person_ids)
    return list(zip(block.content.decode().split("\n")[:-1], ids, strict=True))
