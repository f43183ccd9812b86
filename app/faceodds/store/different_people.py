"""Pairs who look alike, and whom a user has said are two people. A pair goes with either person."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, select

from faceodds.store.tables import different_people, people
from faceodds.store.write import Write

if TYPE_CHECKING:
    from faceodds.store.people import NewPerson

# Each pair is stored both ways round, so that one lookup finds all of a person's.
_ONE, _OTHER = different_people.c.person_id, different_people.c.other_person_id


def are_different(one: ColumnElement[int], other: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(one == _ONE, other == _OTHER)


def others_of(person_id: int) -> Select[int]:
    return select(_OTHER).where(different_people.c.person_id == person_id)


def tell_apart(write: Write, person_id: int, others: Iterable[int]) -> None:
    known = write.connection.scalars(others_of(person_id)).all()
    rows = [
        {"person_id": one, "other_person_id": two}
        for other in set(others) - {person_id, *known}
        for one, two in ((person_id, other), (other, person_id))
    ]
    write.insert(different_people, rows)


def forget_difference(write: Write, person_id: int, other_id: int) -> None:
    both = person_id, other_id
    write.connection.execute(delete(different_people).where(_ONE.in_(both), _OTHER.in_(both)))


def pairs_in(connection: Connection, gallery_id: int) -> Sequence[tuple[int, int]]:
    """Row ids, the older person's first."""
    # Asked pair by pair, since the pairs are few and the people many.
    its_gallery = select(people.c.gallery_id).where(people.c.id == _ONE).scalar_subquery()
    query = select(_ONE, _OTHER).where(_ONE < _OTHER, its_gallery == gallery_id)
    return [(one, other) for one, other in connection.execute(query)]


def newer_by_person(connection: Connection, gallery_id: int) -> dict[int, list[int]]:
    newer = defaultdict(list)
    for one, other in pairs_in(connection, gallery_id):
        newer[one].append(other)
    return dict(newer)


class ArrivingPairs:
    """For people who come from an archive, oldest first, and may get new row ids."""

    def __init__(self) -> None:
        self._awaiting: dict[int | None, list[int]] = defaultdict(list)

    def arrived(self, write: Write, archived: Sequence["NewPerson"], row_ids: list[int]) -> None:
        for person, row_id in zip(archived, row_ids, strict=True):
            if older := self._awaiting.pop(person.id, None):
                tell_apart(write, row_id, older)
            for newer in person.differs_from:
                self._awaiting[newer].append(row_id)
