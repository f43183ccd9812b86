"""Reading and filling a gallery's groups and sightings, in pieces of bounded size.

Records refer to one another by UUID, so that filling needs no map of row ids.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby

from sqlalchemy import Connection, Table, bindparam, func, select, update

from faceodds.results import Box
from faceodds.store.bulk import whole_face
from faceodds.store.contents import SIGHTING_CROP, SIGHTING_EMBEDDING, SOURCE
from faceodds.store.faces import NewFace
from faceodds.store.reading import AnyRow, read_in_chunks
from faceodds.store.records import GalleryRecord
from faceodds.store.sightings import NewSighting, add_sightings, in_chunks
from faceodds.store.tables import faces, groups, people, rejections, sightings
from faceodds.store.write import Write

_AT_ONCE = 1000

# Gives the UUID that a record has here if its own was taken.
StandIn = Callable[[str], str]

_GROUPS = select(groups.c.id, groups.c.uuid, people.c.uuid).outerjoin_from(groups, people)
_SIGHTINGS = (
    select(sightings, SOURCE, SIGHTING_EMBEDDING, SIGHTING_CROP)
    .add_columns(groups.c.uuid.label("group"), faces.c.uuid.label("enrolled_as"))
    .outerjoin_from(sightings, groups)
    .outerjoin(faces, faces.c.id == sightings.c.face_id)
)
_REJECTED = func.coalesce(groups.c.uuid, people.c.uuid)
_REJECTIONS = (
    select(rejections.c.sighting_id, _REJECTED)
    .outerjoin_from(rejections, groups, groups.c.id == rejections.c.other_id)
    .outerjoin(people, people.c.id == rejections.c.other_id)
    .where(rejections.c.sighting_id.in_(bindparam("ids", expanding=True)), _REJECTED.is_not(None))
    .distinct()
)
_GROW = (
    update(groups)
    .where(groups.c.id == bindparam("row_id"))
    .values(size=groups.c.size + bindparam("added"))
)


class DanglingReferenceError(LookupError):
    """A record names a person or a group that its gallery does not have."""


@dataclass(frozen=True)
class WholeGroup:
    id: int
    uuid: str
    person: str | None


@dataclass(frozen=True)
class WholeSighting:
    """As `NewSighting`, but that it names others by their UUIDs."""

    face: NewFace
    source: str
    seen_at: datetime
    box: Box | None
    photo_id: int
    group: str | None
    recognised: bool
    enrolled_as: str | None
    is_not: Sequence[str]  # groups and people, as a user said


def whole_groups(connection: Connection, gallery_id: int) -> Iterator[list[WholeGroup]]:
    # No index has a gallery's groups in the order of their ids.
    row_ids = connection.scalars(select(groups.c.id).filter_by(gallery_id=gallery_id)).all()
    for some in in_chunks(row_ids):
        rows = connection.execute(_GROUPS.where(groups.c.id.in_(some)).order_by(groups.c.id))
        yield [WholeGroup(*row) for row in rows]


def whole_sightings(connection: Connection, gallery_id: int) -> Iterator[list[WholeSighting]]:
    """Oldest first. The faces of one photo come in one piece."""
    in_gallery = _SIGHTINGS.where(sightings.c.gallery_id == gallery_id)
    rows = chain.from_iterable(read_in_chunks(connection, in_gallery, sightings.c.id, _AT_ONCE))
    piece: list[AnyRow] = []
    for _, of_photo in groupby(rows, lambda row: row.photo_hash):
        piece += of_photo
        if len(piece) >= _AT_ONCE:
            yield _with_rejections(connection, piece)
            piece = []
    if piece:
        yield _with_rejections(connection, piece)


def fill_groups(
    write: Write, gallery_id: int, new: Sequence[WholeGroup], stand_in: StandIn = str
) -> None:
    """After their people. They grow as their sightings are filled in."""
    named = _RowIds(write.connection, gallery_id, [people], (one.person for one in new), stand_in)
    shared = {"gallery_id": gallery_id, "size": 0, "edit_id": 0}
    rows = [
        {"id": one.id, "uuid": one.uuid, "person_id": named.of(one.person), **shared} for one in new
    ]
    write.insert(groups, rows)


def fill_sightings(
    write: Write, gallery: GalleryRecord, new: Sequence[WholeSighting], stand_in: StandIn = str
) -> None:
    """After their groups and the gallery's faces. Each has its row id."""

    def row_ids(uuids: Iterable[str | None], *tables: Table) -> _RowIds:
        return _RowIds(write.connection, gallery.id, tables, uuids, stand_in)

    its_group = row_ids((one.group for one in new), groups)
    enrolled = row_ids((one.enrolled_as for one in new), faces)
    others = row_ids((other for one in new for other in one.is_not), groups, people)
    placed = [
        NewSighting(
            *(one.face, one.source, one.seen_at, one.box, one.photo_id),
            group_id=its_group.of(one.group),
            recognised=one.recognised,
            face_id=enrolled.if_there(one.enrolled_as),  # An import may have left the face out.
        )
        for one in new
    ]
    add_sightings(write, gallery, placed)
    if added := Counter(one.group_id for one in placed if one.group_id):
        write.connection.execute(_GROW, [{"row_id": k, "added": n} for k, n in added.items()])
    edit_id = write.new_id()  # of no edit, so that no undoing takes them back
    rows = [
        {"sighting_id": one.face.id, "other_id": others.of(other), "edit_id": edit_id}
        for one in new
        for other in one.is_not
    ]
    write.insert(rejections, rows)


def first_known_source(
    connection: Connection, gallery_id: int, new: Sequence[WholeSighting]
) -> str | None:
    """Of one of these photos that the gallery has sightings of already."""
    same_photo = sightings.c.photo_hash.in_({one.face.photo_hash for one in new})
    query = select(SOURCE).where(same_photo, sightings.c.gallery_id + 0 == gallery_id)
    source: str | None = connection.scalar(query.limit(1))
    return source


class _RowIds:
    """Those of some UUIDs in one gallery."""

    def __init__(
        self,
        connection: Connection,
        gallery_id: int,
        tables: Iterable[Table],
        uuids: Iterable[str | None],
        stand_in: StandIn,
    ) -> None:
        meant = {here: one for one in set(filter(None, uuids)) for here in (one, stand_in(one))}
        self._found: dict[str | None, int] = {}
        for table in tables:
            wanted = table.c.uuid.in_(meant) & (table.c.gallery_id + 0 == gallery_id)
            rows = connection.execute(select(table.c.uuid, table.c.id).where(wanted))
            self._found |= {meant[uuid]: row_id for uuid, row_id in rows}

    def if_there(self, uuid: str | None) -> int | None:
        return self._found.get(uuid)

    def of(self, uuid: str | None) -> int | None:
        if uuid and uuid not in self._found:
            raise DanglingReferenceError(uuid)
        return self.if_there(uuid)


def _with_rejections(connection: Connection, rows: Sequence[AnyRow]) -> list[WholeSighting]:
    is_not = defaultdict(list)
    for row_id, other in connection.execute(_REJECTIONS, {"ids": [row.id for row in rows]}):
        is_not[row_id].append(other)
    return [
        WholeSighting(
            face=whole_face(row),
            source=row.source,
            seen_at=row.seen_at,
            box=row.box and Box(**row.box),
            photo_id=row.photo_id,
            group=row.group,
            recognised=row.recognised,
            enrolled_as=row.enrolled_as,
            is_not=sorted(is_not[row.id]),
        )
        for row in rows
    ]
