"""What the service itself does to groups, and must know first. `edits.py` has users' changes."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, exists, func, select, update

from faceodds.store.sightings import add_groups, in_chunks, recount_groups
from faceodds.store.tables import groups, people, rejections, sightings
from faceodds.store.write import Write

_REJECTED = rejections.c.sighting_id == sightings.c.id
_MEMBERSHIPS = (
    select(sightings.c.id, groups.c.id, groups.c.size, groups.c.person_id)
    .join(groups)
    .where(sightings.c.id.in_(bindparam("ids", expanding=True)))
)
_PLACE = update(sightings).where(
    sightings.c.id == bindparam("row_id"),
    sightings.c.group_id.is_(None),
    ~exists().where(_REJECTED, rejections.c.edit_id > bindparam("read_at")),
)


class Membership(NamedTuple):
    group_id: int
    size: int
    person_id: int | None


def memberships(connection: Connection, row_ids: Collection[int]) -> dict[int, Membership]:
    """Of those of these sightings that are in a group."""
    return {
        row[0]: Membership(*row[1:])
        for some in in_chunks(row_ids)
        for row in connection.execute(_MEMBERSHIPS, {"ids": some})
    }


def can_be_named(connection: Connection, gallery_id: int, person_id: int) -> bool:
    """Whether the person is still there, and not suspended."""
    live = select(people.c.id).filter_by(id=person_id, gallery_id=gallery_id, suspended=False)
    return connection.scalar(live) is not None


def groups_of_people(connection: Connection, person_ids: Collection[int]) -> Sequence[int]:
    """Largest first."""
    query = select(groups.c.id).where(groups.c.person_id.in_(person_ids), groups.c.size > 0)
    return connection.scalars(query.order_by(groups.c.size.desc(), groups.c.id)).all()


def group_for_person(write: Write, gallery_id: int, person_id: int) -> int:
    """Where the sightings that are recognised as them go."""
    theirs = groups_of_people(write.connection, [person_id])
    return (theirs or add_groups(write, gallery_id, [person_id]))[0]


def shunned_by_sighting(connection: Connection, gallery_id: int) -> dict[int, set[int]]:
    """The row ids of the groups and people that each sighting was said not to be."""
    query = (
        select(rejections.c.sighting_id, rejections.c.other_id, groups.c.person_id)
        .join_from(rejections, sightings)
        .outerjoin(groups, groups.c.id == rejections.c.other_id)
        .where(sightings.c.gallery_id + 0 == gallery_id)
    )
    shunned: dict[int, set[int]] = defaultdict(set)
    for sighting_id, *others in connection.execute(query):
        shunned[sighting_id].update(filter(None, others))
    return shunned


def known_not_to_be(
    connection: Connection,
    person_id: int,
    *,
    group_ids: Collection[int] = (),
    row_ids: Collection[int] = (),
) -> set[int]:
    """Those of these groups and sightings that cannot be the person.

    A user has parted it from them, either way round, or they are another face of the same photo.
    """
    theirs = select(groups.c.id).filter_by(person_id=person_id).correlate(None)
    other, beside = rejections.c.other_id, sightings.alias()
    cannot_be: ColumnElement[bool] = exists().where(
        _REJECTED, (other == person_id) | other.in_(theirs)
    ) | exists().where(
        beside.c.photo_hash == sightings.c.photo_hash,
        beside.c.photo_id == sightings.c.photo_id,
        beside.c.id != sightings.c.id,
        (beside.c.group_id + 0).in_(theirs),
    )
    left_it = exists().where(_REJECTED, (sightings.c.group_id + 0).in_(theirs))
    ways = (
        (sightings.c.id, row_ids, cannot_be),
        (sightings.c.group_id, group_ids, cannot_be),
        (other, group_ids, left_it),
    )
    return {
        one
        for column, ids, condition in ways
        for some in in_chunks(ids)
        for one in connection.scalars(select(column).where(column.in_(some), condition).distinct())
    }


def place_sightings(
    write: Write,
    gallery_id: int,
    group_ids: Mapping[int, int],
    *,
    read_at: int,
    recognised: bool = False,
) -> int:
    """Put each ungrouped sighting into its group, and say how many went.

    Whatever a user has edited since the id `read_at` is left alone.
    """
    wanted = set(group_ids.values())
    unedited = and_(
        groups.c.id.in_(wanted), groups.c.gallery_id + 0 == gallery_id, groups.c.edit_id <= read_at
    )
    untouched = set(write.connection.scalars(select(groups.c.id).where(unedited)))
    rows = [
        {"row_id": row_id, "group_id": group_id, "read_at": read_at, "recognised": recognised}
        for row_id, group_id in group_ids.items()
        if group_id in untouched
    ]
    total = select(func.coalesce(func.sum(groups.c.size), 0)).where(unedited)
    before = write.connection.execute(total).scalar_one()
    if rows:
        write.connection.execute(_PLACE, rows)
    recount_groups(write, untouched, drop_empty=True)
    return int(write.connection.execute(total).scalar_one() - before)


def name_group(write: Write, group_id: int, person_id: int, *, read_at: int) -> None:
    """Unless it has a name, or was edited since the id `read_at`."""
    unnamed = update(groups).filter_by(id=group_id, person_id=None)
    write.connection.execute(unnamed.where(groups.c.edit_id <= read_at).values(person_id=person_id))
