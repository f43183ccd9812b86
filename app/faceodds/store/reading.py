"""From rows to records and pages. Paging is by id, so a page costs the same however deep."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select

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
