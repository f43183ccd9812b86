"""A check's findings. Only faces' ids are stored: whose they are is looked up at each reading."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Subquery, and_, bindparam, delete, func, select

from faceodds.checks import DuplicateGroup, DuplicatePair, Misfit, PersonFace
from faceodds.records import Page, Paging
from faceodds.store.contents import LABEL
from faceodds.store.different_people import are_different
from faceodds.store.jobs import JobRecord
from faceodds.store.reading import AnyRow, read_page
from faceodds.store.tables import duplicate_pairs, faces, misfits, people
from faceodds.store.write import Write


class FoundPair(NamedTuple):
    rank: int
    face_id: int
    other_face_id: int
    score: float
    false_pairs: float


class FoundMisfit(NamedTuple):
    face_id: int
    other_face_id: int
    lookalike_face_id: int | None


Finding = FoundPair | FoundMisfit


def clear_findings(write: Write, check: JobRecord) -> None:
    """Those that an interrupted run left."""
    for table in (duplicate_pairs, misfits):
        write.connection.execute(delete(table).where(table.c.check_id == check.id))


def add_findings(write: Write, check: JobRecord, placed: Sequence[tuple[int, Finding]]) -> None:
    """Findings of one kind, each with its place in their list."""
    table = duplicate_pairs if isinstance(placed[0][1], FoundPair) else misfits
    rows = [{**found._asdict(), "check_id": check.id, "place": place} for place, found in placed]
    write.connection.execute(table.insert(), rows)


def list_duplicates(
    connection: Connection, check: JobRecord, paging: Paging
) -> Page[DuplicateGroup]:
    """A pair drops out once its people are merged or told apart, or either face is deleted."""
    one, other, found = _owned_faces("one"), _owned_faces("other"), duplicate_pairs.c
    pairs = (
        select(found.rank, found.score, found.false_pairs, one, other)
        .join_from(duplicate_pairs, one, _is_face(one, found.face_id, check))
        .join(other, _is_face(other, found.other_face_id, check))
        .where(found.check_id == check.id, one.c.one_age != other.c.other_age)
        .where(~are_different(one.c.one_age, other.c.other_age))
    )
    each_rank = pairs.with_only_columns(found.rank.label("id")).distinct()
    ranks = read_page(connection, each_rank, found.rank, lambda row: row.id, paging)
    rows = connection.execute(
        pairs.where(found.rank.in_(ranks.items)).order_by(found.rank, found.place)
    )
    groups = [_group(rank, list(its)) for rank, its in groupby(rows, lambda row: row.rank)]
    return Page(items=groups, next_cursor=ranks.next_cursor)


def list_misfits(connection: Connection, check: JobRecord, paging: Paging) -> Page[Misfit]:
    """A misfit drops out once it is moved or deleted, or every face that it is at odds with is.

    It has a row for each of those, and the first that still holds is listed.
    """
    one, other, found = _owned_faces("one"), _owned_faces("other"), misfits.c
    holding = (
        select(found.place.label("id"), found.lookalike_face_id, one, other)
        .join_from(misfits, one, _is_face(one, found.face_id, check))
        .join(other, _is_face(other, found.other_face_id, check))
        .where(found.check_id == check.id, one.c.one_age == other.c.other_age)
    )
    firsts = holding.with_only_columns(func.min(found.place)).group_by(found.face_id)
    query = holding.where(found.place.in_(firsts.correlate(None)))
    # Not an outer join, for which SQLite would first read every face of the store.
    lookalike = select(one).where(_is_face(one, bindparam("face"), check))

    def misfit(row: AnyRow) -> Misfit:
        alike = connection.execute(lookalike, {"face": row.lookalike_face_id}).first()
        return Misfit(
            **vars(_person_face(row, "one")),
            other_face_id=row.other_face_id,
            looks_like=_person_face(alike, "one")
            if alike and alike.one_age != row.one_age
            else None,
        )

    return read_page(connection, query, found.place, misfit, paging)


def _owned_faces(side: str) -> Subquery:
    columns: dict[str, ColumnElement[Any]] = {
        "row": faces.c.id,
        "gallery": people.c.gallery_id,
        "age": people.c.id,
        "person": LABEL,
        "person_id": people.c.uuid,
        "face_id": faces.c.uuid,
        "suspended": people.c.suspended,
    }
    labelled = (column.label(f"{side}_{name}") for name, column in columns.items())
    return select(*labelled).join_from(faces, people).subquery(side)


def _is_face(side: Subquery, face_id: ColumnElement[int], check: JobRecord) -> ColumnElement[bool]:
    # A merge of galleries takes people out of this key's reach. Adding zero keeps the planner from
    # walking the whole gallery by its index.
    in_gallery = side.c[f"{side.name}_gallery"] + 0 == check.gallery_id
    return and_(side.c[f"{side.name}_row"] == face_id, in_gallery)


def _person_face(row: AnyRow, side: str) -> PersonFace:
    return PersonFace(**{name: getattr(row, f"{side}_{name}") for name in PersonFace.model_fields})


def _group(rank: int, rows: list[AnyRow]) -> DuplicateGroup:
    members: dict[int, PersonFace] = {}
    pairs: dict[tuple[int, ...], DuplicatePair] = {}
    for row in rows:
        sides = {row.one_age: _person_face(row, "one"), row.other_age: _person_face(row, "other")}
        older, newer = sorted(sides)
        pair = DuplicatePair(
            first=sides[older], second=sides[newer], score=row.score, false_pairs=row.false_pairs
        )
        # After a merge, two stored pairs can join the same two people. The surer one comes first.
        pairs.setdefault((older, newer), pair)
        members = sides | members
    return DuplicateGroup(
        rank=rank, people=[members[age] for age in sorted(members)], pairs=list(pairs.values())
    )
