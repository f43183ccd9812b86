"""Rows whose bytes never move within SQLite's file, so that erasing them leaves no copy.

When SQLite rebalances a tree it leaves old copies of live rows in the unused middle of a page,
where `secure_delete` never looks. It rebalances only when a row is deleted, resized or put between
others. So a slot is appended, overwritten in place, and used again for content of the same size.
"""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Select, Table, bindparam, delete, func, insert, literal, select, update

from faceodds.store.tables import free_slots
from faceodds.store.write import Write

_FITTING = (free_slots.c.shelf == bindparam("shelf")) & (free_slots.c.size == bindparam("size"))
_FIRST_FITTING = select(free_slots.c.slot).where(_FITTING).limit(bindparam("count"))
_TAKE = (
    delete(free_slots)
    .where(_FITTING, free_slots.c.slot.in_(_FIRST_FITTING))
    .returning(free_slots.c.slot)
)


class ErasableBlobs:
    """One table of slots. On PostgreSQL, which copies a row at each update, they are plain rows."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._overwrite = update(table).where(table.c.id == bindparam("slot"))

    def fill(self, write: Write, contents: Sequence[bytes | None]) -> list[int | None]:
        """Store each content, and give its slot."""
        slots: list[int | None] = [None] * len(contents)
        by_size = defaultdict(list)
        for place, content in enumerate(contents):
            if content is not None:
                by_size[len(content)].append(place)
        reused = []
        for size, places in by_size.items():
            for place, slot in zip(places, self._take_free(write, size, len(places)), strict=False):
                slots[place] = slot
                reused.append({"slot": slot, "content": contents[place]})
        appended = []
        for place, content in enumerate(contents):
            if content is not None and slots[place] is None:
                slots[place] = write.new_id()
                appended.append({"id": slots[place], "content": content})
        if reused:
            write.connection.execute(self._overwrite, reused)
        write.insert(self._table, appended)
        return slots

    def erase(self, write: Write, slots: Select[int | None]) -> None:
        write.erases = True
        self.release(write, slots)

    def release(self, write: Write, slots: Select[int | None]) -> None:
        """For content that lives on in another slot: the log may keep it until the next erasure."""
        table, connection = self._table, write.connection
        chosen, size = table.c.id.in_(slots), func.length(table.c.content)
        if not write.on_sqlite:
            connection.execute(delete(table).where(chosen))
            return
        freed = select(literal(table.name), size, table.c.id).where(chosen)
        if connection.execute(insert(free_slots).from_select(free_slots.c.keys(), freed)).rowcount:
            connection.execute(update(table).where(chosen).values(content=func.zeroblob(size)))

    def _take_free(self, write: Write, size: int, count: int) -> Sequence[int]:
        if not write.on_sqlite:
            return ()
        wanted = {"shelf": self._table.name, "size": size, "count": count}
        return write.connection.scalars(_TAKE, wanted).all()
