"""From rows to records and pages. A page costs the same however deep."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, literal, tuple_

from faceodds.records import Item, Page, Paging

AnyRow = Row[*tuple[Any, ...]]


def typed(kind: type[Item], row: AnyRow) -> Item:
    """A record of the columns that its class names."""
    return kind(*(getattr(row, name) for name in kind.__annotations__))


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    id_column: ColumnElement[int],
    record: Callable[[AnyRow], Item],
    paging: Paging,
    *,
    newest_first: bool = False,
) -> Page[Item]:
    limit, cursor = paging
    if cursor is not None:
        query = query.where(id_column < int(cursor) if newest_first else id_column > int(cursor))
    order = id_column.desc() if newest_first else id_column
    rows = connection.execute(query.order_by(order).limit(limit + 1)).all()
    return Page(
        items=[record(row) for row in rows[:limit]],
        next_cursor=str(rows[limit - 1].id) if len(rows) > limit else None,
    )


class Keyset(NamedTuple):
    """An order by one column and then by id, with the column's values as whole numbers and back."""

    column: ColumnElement[Any]
    id_column: ColumnElement[int]
    to_number: Callable[[Any], int]
    from_number: Callable[[int], Any]

    def page_of(
        self, query: Select[*tuple[Any, ...]], paging: Paging, descending: bool
    ) -> Select[*tuple[Any, ...]]:
        """With one row more. The cursor holds the last row's place, so that row may be gone."""
        (limit, cursor), columns = paging, self[:2]
        if cursor is not None:
            number, row_id = map(int, cursor.split("-"))
            values = zip((self.from_number(number), row_id), columns, strict=True)
            last = tuple_(*(literal(value, column.type) for value, column in values))
            query = query.where(tuple_(*columns) < last if descending else tuple_(*columns) > last)
        order = (column.desc() if descending else column for column in columns)
        return query.order_by(*order).limit(limit + 1)


def read_keyset_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    keyset: Keyset,
    record: Callable[[AnyRow], Item],
    paging: Paging,
    *,
    descending: bool,
) -> Page[Item]:
    limit, rows = paging.limit, connection.execute(keyset.page_of(query, paging, descending)).all()
    next_cursor = None
    if len(rows) > limit:
        value, row_id = (rows[limit - 1]._mapping[column] for column in keyset[:2])
        next_cursor = f"{keyset.to_number(value)}-{row_id}"
    return Page(items=[record(row) for row in rows[:limit]], next_cursor=next_cursor)


def read_in_chunks(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    id_column: ColumnElement[int],
    size: int,
) -> Iterator[Sequence[AnyRow]]:
    """No cursor stays open between chunks, so the caller may write meanwhile."""
    after = 0
    while rows := connection.execute(
        query.where(id_column > after).order_by(id_column).limit(size)
    ).all():
        yield rows
        after = rows[-1].id
