"""Reading sightings and groups as callers see them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Integer, Select, and_, bindparam, func, select

from faceodds.errors import NotFoundError
from faceodds.records import Page, Paging
from faceodds.sighting_calls import SightingFilter
from faceodds.sighting_records import Group, Sighting
from faceodds.store.contents import (
    LABEL,
    SIGHTING_CROP,
    SOURCE,
    SOURCE_BYTES,
    padded,
    source_bucket,
)
from faceodds.store.people import read_person
from faceodds.store.reading import AnyRow, Keyset, read_keyset_page, typed
from faceodds.store.tables import groups, people, sightings

SHOWN_PER_GROUP = 6

_FIRST_TIME, _TICK = datetime.min.replace(tzinfo=UTC), timedelta(microseconds=1)
_BY_TIME = Keyset(
    sightings.c.seen_at,
    sightings.c.id,
    lambda time: (time - _FIRST_TIME) // _TICK,
    lambda ticks: _FIRST_TIME + ticks * _TICK,
)
_BY_SIZE = Keyset(groups.c.size, groups.c.id, int, int)
_DESCRIBED = (
    select(
        *(sightings.c[name] for name in ("id", "seen_at", "box", "quality", "created_at")),
        sightings.c.uuid.label("sighting_id"),
        sightings.c.crop_slot.is_not(None).label("has_crop"),
        SOURCE,
        groups.c.uuid.label("group_id"),
        people.c.uuid.label("person_id"),
        LABEL.label("person"),
    )
    .outerjoin_from(sightings, groups)
    .outerjoin(people)
)
_OF_PHOTO = _DESCRIBED.where(
    sightings.c.photo_hash == bindparam("photo_hash"),
    # Adding zero keeps the planner from walking the whole gallery by its index.
    sightings.c.gallery_id + 0 == bindparam("gallery_id"),
).order_by(sightings.c.id)
_PLACE = func.row_number().over(order_by=_BY_TIME[:2]) - 1
_MEMBERS = (
    select(sightings.c.id, _PLACE.label("place"))
    .where(sightings.c.group_id == bindparam("group_id"))
    .subquery()
)
_SIZE, _COUNT = bindparam("size", type_=Integer), bindparam("count", type_=Integer)
# Up to `count` of a group's sightings, at even steps in the order seen.
IS_SPREAD = sightings.c.id.in_(
    select(_MEMBERS.c.id).where(_MEMBERS.c.place * _COUNT % _SIZE < _COUNT)
)
_SHOWN = _DESCRIBED.where(IS_SPREAD).order_by(*_BY_TIME[:2])
_GROUPS = select(groups, people.c.uuid.label("person_uuid"), LABEL.label("person")).outerjoin_from(
    groups, people
)


@dataclass(frozen=True)
class GroupRecord:
    id: int
    uuid: str
    size: int
    person_id: int | None
    person_uuid: str | None
    person: str | None


@dataclass(frozen=True)
class Chosen:
    """Row ids: whole groups, and sightings outside those."""

    group_ids: Collection[int] = ()
    sighting_ids: Collection[int] = ()


def unknown_sighting() -> NotFoundError:
    return NotFoundError("unknown_sighting", "This gallery has no sighting with that id.")


def sightings_of_photo(connection: Connection, gallery_id: int, photo_hash: int) -> list[Sighting]:
    rows = connection.execute(_OF_PHOTO, {"gallery_id": gallery_id, "photo_hash": photo_hash})
    return [Sighting.model_validate(row) for row in rows]


def read_sighting(connection: Connection, gallery_id: int, sighting_id: str) -> Sighting:
    return Sighting.model_validate(_one(connection, _DESCRIBED, gallery_id, sighting_id))


def read_sighting_crop(connection: Connection, gallery_id: int, sighting_id: str) -> bytes:
    query = select(SIGHTING_CROP).select_from(sightings)
    jpeg = _one(connection, query, gallery_id, sighting_id).crop
    if jpeg is None:
        raise NotFoundError(
            "no_crop", "This sighting came as an embedding, or its gallery keeps no crops."
        )
    return bytes(jpeg)


def groups_by_sighting(
    connection: Connection, gallery_id: int, sighting_ids: Collection[str]
) -> dict[int, int | None]:
    """Each one's row id, with its group's. Raises unless all are there."""
    query = select(sightings.c.id, sightings.c.group_id).where(
        sightings.c.uuid.in_(sighting_ids), sightings.c.gallery_id + 0 == gallery_id
    )
    found = dict(connection.execute(query).all())
    if len(found) < len(set(sighting_ids)):
        raise unknown_sighting()
    return found


def list_sightings(
    connection: Connection,
    gallery_id: int,
    wanted: SightingFilter | Chosen,
    paging: Paging,
    *,
    newest_first: bool = False,
) -> Page[Sighting]:
    query = _DESCRIBED.where(_condition(connection, gallery_id, wanted))
    record = Sighting.model_validate
    return read_keyset_page(connection, query, _BY_TIME, record, paging, descending=newest_first)


def sighting_row_ids(
    connection: Connection, gallery_id: int, wanted: SightingFilter | Chosen
) -> Sequence[int]:
    query = select(sightings.c.id).where(_condition(connection, gallery_id, wanted))
    return connection.scalars(query).all()


def count_sightings(connection: Connection, gallery_id: int, wanted: Chosen) -> int:
    query = select(func.count()).where(_condition(connection, gallery_id, wanted))
    return connection.execute(query).scalar_one()


def read_group(connection: Connection, gallery_id: int, group_id: str) -> GroupRecord:
    query = _GROUPS.where(groups.c.uuid == group_id, groups.c.gallery_id + 0 == gallery_id)
    row = connection.execute(query.where(groups.c.size > 0)).first()
    if row is None:
        raise NotFoundError("unknown_group", "This gallery has no group with that id.")
    return typed(GroupRecord, row)


def group_with_row_id(connection: Connection, row_id: int) -> GroupRecord:
    return typed(GroupRecord, connection.execute(_GROUPS.where(groups.c.id == row_id)).one())


def list_groups(
    connection: Connection,
    gallery_id: int,
    paging: Paging,
    *,
    person_id: str | None,
    unknown: bool | None,
) -> Page[Group]:
    query = _GROUPS.where(groups.c.size > 0)
    if person_id is None:
        query = query.where(groups.c.gallery_id == gallery_id)
    else:
        query = query.where(groups.c.person_id == read_person(connection, gallery_id, person_id).id)
    if unknown is not None:
        query = query.where(groups.c.person_id.is_(None) == unknown)

    def record(row: AnyRow) -> Group:
        return describe_group(connection, typed(GroupRecord, row))

    return read_keyset_page(connection, query, _BY_SIZE, record, paging, descending=True)


def describe_group(connection: Connection, group: GroupRecord) -> Group:
    rows = connection.execute(_SHOWN, spread_over(group.id, group.size, SHOWN_PER_GROUP))
    return Group(
        group_id=group.uuid,
        size=group.size,
        person=group.person,
        person_id=group.person_uuid,
        sightings=[Sighting.model_validate(row) for row in rows],
    )


def spread_over(group_id: int, size: int, count: int) -> dict[str, int]:
    """The parameters of `IS_SPREAD`."""
    return {"group_id": group_id, "size": max(size, 1), "count": count}


def _one(
    connection: Connection, query: Select[*tuple[object, ...]], gallery_id: int, sighting_id: str
) -> AnyRow:
    row = connection.execute(
        query.where(sightings.c.uuid == sighting_id, sightings.c.gallery_id + 0 == gallery_id)
    ).first()
    if row is None:
        raise unknown_sighting()
    return row


def _condition(
    connection: Connection, gallery_id: int, wanted: SightingFilter | Chosen
) -> ColumnElement[bool]:
    own = sightings.c
    if isinstance(wanted, Chosen):
        chosen = own.group_id.in_(wanted.group_ids) | own.id.in_(wanted.sighting_ids)
        return chosen & (own.gallery_id + 0 == gallery_id)
    narrow: list[ColumnElement[bool]] = []
    wide: list[ColumnElement[bool]] = []
    if wanted.person_id is not None:
        person = read_person(connection, gallery_id, wanted.person_id)
        theirs = select(groups.c.id).filter_by(person_id=person.id)
        narrow.append(own.group_id.in_(theirs.correlate(None)))
    if wanted.group_id is not None:
        narrow.append(own.group_id == read_group(connection, gallery_id, wanted.group_id).id)
    if wanted.source is not None:
        narrow.append(own.source_bucket == source_bucket(wanted.source))
        narrow.append(SOURCE_BYTES.in_([padded(wanted.source.encode())]))
    if wanted.since is not None:
        wide.append(own.seen_at >= wanted.since)
    if wanted.until is not None:
        wide.append(own.seen_at < wanted.until)
    if wanted.unknown is not None:
        its = groups.alias()
        named = select(its).where(its.c.id == own.group_id, its.c.person_id.is_not(None)).exists()
        wide.append(~named if wanted.unknown else named)
    if wanted.grouped is not None:
        wide.append(own.group_id.is_not(None) == wanted.grouped)
    in_gallery = (own.gallery_id + 0 if narrow else own.gallery_id) == gallery_id
    return and_(in_gallery, *narrow, *wide)
