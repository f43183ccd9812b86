"""Reading sightings and groups as callers see them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, false, func, or_, select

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
from faceodds.store.groups import groups_of_people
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
# Those that identify put there come last.
SAMPLE = (
    select(sightings.c.id)
    .where(sightings.c.group_id == bindparam("group_id"))
    .order_by(sightings.c.recognised, sightings.c.photo_hash, sightings.c.id)
    .limit(bindparam("count"))
    .correlate(None)
)
_SHOWN = _DESCRIBED.where(sightings.c.id.in_(SAMPLE)).order_by(*_BY_TIME[:2])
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
    parts = _parts(connection, gallery_id, wanted)
    condition = or_(false(), *parts)
    if len(parts) > 1:  # Together, they would be sorted whole for each page.
        keys = select(*_BY_TIME[:2])
        pages = (_BY_TIME.page_of(keys.where(one), paging, newest_first) for one in parts)
        found = sorted(
            (row for one in pages for row in connection.execute(one)), reverse=newest_first
        )
        condition = sightings.c.id.in_([row.id for row in found[: paging.limit + 1]])
    query, record = _DESCRIBED.where(condition), Sighting.model_validate
    return read_keyset_page(connection, query, _BY_TIME, record, paging, descending=newest_first)


def sighting_row_ids(
    connection: Connection, gallery_id: int, wanted: SightingFilter | Chosen
) -> list[int]:
    parts = _parts(connection, gallery_id, wanted)
    return [one for part in parts for one in connection.scalars(select(sightings.c.id).where(part))]


def count_sightings(connection: Connection, wanted: Chosen) -> int:
    in_groups = select(func.sum(groups.c.size)).where(groups.c.id.in_(wanted.group_ids))
    return int(connection.scalar(in_groups) or 0) + len(wanted.sighting_ids)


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
    rows = connection.execute(_SHOWN, {"group_id": group.id, "count": SHOWN_PER_GROUP})
    return Group(
        group_id=group.uuid,
        size=group.size,
        person=group.person,
        person_id=group.person_uuid,
        sightings=[Sighting.model_validate(row) for row in rows],
    )


def _one(
    connection: Connection, query: Select[*tuple[object, ...]], gallery_id: int, sighting_id: str
) -> AnyRow:
    row = connection.execute(
        query.where(sightings.c.uuid == sighting_id, sightings.c.gallery_id + 0 == gallery_id)
    ).first()
    if row is None:
        raise unknown_sighting()
    return row


def _parts(
    connection: Connection, gallery_id: int, wanted: SightingFilter | Chosen
) -> list[ColumnElement[bool]]:
    """Conditions that no sighting meets twice. An index has each large part in the order seen."""
    own = sightings.c
    is_here = own.gallery_id + 0 == gallery_id
    if isinstance(wanted, Chosen):
        singles = [own.id.in_(wanted.sighting_ids)] if wanted.sighting_ids else []
        return [is_here & one for one in (*singles, *(own.group_id == g for g in wanted.group_ids))]
    narrow: list[ColumnElement[bool]] = []
    wide: list[ColumnElement[bool]] = []
    if wanted.ids is not None:
        narrow.append(own.uuid.in_(wanted.ids))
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
    if wanted.person_id is None:
        return [and_(is_here if narrow else own.gallery_id == gallery_id, *narrow, *wide)]
    theirs = groups_of_people(
        connection, [read_person(connection, gallery_id, wanted.person_id).id]
    )
    return [and_(own.group_id == group_id, *narrow, *wide) for group_id in theirs]
