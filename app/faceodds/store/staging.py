"""The next encoder's embeddings. They wait until every face and sighting has one."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, null, select, update

from faceodds.errors import ConflictError
from faceodds.store.contents import CROP, LABEL, SIGHTING_CROP, SOURCE, VECTORS
from faceodds.store.embeddings import pack
from faceodds.store.faces import NewFace
from faceodds.store.galleries import all_galleries
from faceodds.store.pgvector import codes
from faceodds.store.reading import read_in_chunks, typed
from faceodds.store.sightings import IDS_AT_ONCE, erase_sightings
from faceodds.store.tables import faces, galleries, people, sightings
from faceodds.store.write import Write

Kind = Literal["faces", "sightings"]

_TABLES = {"faces": faces, "sightings": sightings}
_CROPS = {"faces": CROP, "sightings": SIGHTING_CROP}
_NOTHING_STAGED = {"next_features_slot": None, "next_cues": None, "next_quality": null()}


@dataclass(frozen=True)
class WaitingFace:
    """Whose it is, and where."""

    id: int
    uuid: str
    gallery_id: int
    gallery: str
    person_id: int
    person_uuid: str
    label: str


@dataclass(frozen=True)
class WaitingSighting:
    id: int
    uuid: str
    gallery: str
    source: str


def begin_staging(write: Write, encoder: str | None) -> None:
    """What an earlier run staged is kept if it is that encoder's, and otherwise erased."""
    if write.state.next_encoder not in (None, encoder):
        for table in _TABLES.values():
            staged = ~_waits(table)
            VECTORS.erase(write, select(table.c.next_features_slot).where(staged))
            write.connection.execute(update(table).where(staged).values(_NOTHING_STAGED))
    write.state.next_encoder = encoder


def count_waiting(connection: Connection, kind: Kind, *, after: int = 0) -> int:
    table = _TABLES[kind]
    query = select(func.count()).where(_waits(table), table.c.id > after)
    return connection.execute(query).scalar_one()


def waiting_crops(
    connection: Connection, kind: Kind, *, after: int, limit: int
) -> dict[int, bytes | None]:
    """By row id, in order."""
    table = _TABLES[kind]
    query = select(table.c.id, _CROPS[kind]).where(_waits(table), table.c.id > after)
    return dict(connection.execute(query.order_by(table.c.id).limit(limit)).all())


def waiting_faces(connection: Connection) -> list[WaitingFace]:
    query = select(
        *(faces.c[name] for name in ("id", "uuid", "gallery_id", "person_id")),
        people.c.uuid.label("person_uuid"),
        galleries.c.name.label("gallery"),
        LABEL,
    )
    query = query.join_from(faces, people).join(galleries).where(_waits(faces))
    return [typed(WaitingFace, row) for row in connection.execute(query.order_by(faces.c.id))]


def waiting_sightings(connection: Connection, among: Collection[int]) -> list[WaitingSighting]:
    query = (
        select(sightings.c.id, sightings.c.uuid, galleries.c.name.label("gallery"), SOURCE)
        .join_from(sightings, galleries, galleries.c.id == sightings.c.gallery_id)
        .where(_waits(sightings), sightings.c.id.in_(among))
        .order_by(sightings.c.id)
    )
    return [typed(WaitingSighting, row) for row in connection.execute(query)]


def stage(write: Write, kind: Kind, encoder: str, encoded: Mapping[int, NewFace]) -> None:
    """By row id. Those that were deleted while they were being encoded are passed over."""
    _check_still_staging(write, encoder)
    table = _TABLES[kind]
    present = select(table.c.id).where(table.c.id.in_(encoded), _waits(table))
    kept = {row_id: encoded[row_id] for row_id in write.connection.scalars(present)}
    slots = VECTORS.fill(write, [pack(face.embedding) for face in kept.values()])
    rows = [
        {
            "row_id": row_id,
            "next_features_slot": slot,
            "next_cues": None if face.cues is None else pack(face.cues),
            "next_quality": face.quality and face.quality.model_dump(),
        }
        for (row_id, face), slot in zip(kept.items(), slots, strict=True)
    ]
    if rows:
        write.connection.execute(update(table).where(table.c.id == bindparam("row_id")), rows)


def erase_waiting_sightings(write: Write) -> None:
    erased: Counter[str] = Counter()
    for gallery in all_galleries(write.connection):
        waiting = select(sightings.c.id).filter_by(gallery_id=gallery.id).where(_waits(sightings))
        for rows in read_in_chunks(write.connection, waiting, sightings.c.id, IDS_AT_ONCE):
            erased[gallery.name] += erase_sightings(write, gallery.id, [row.id for row in rows])
            write.everything_changed()  # in place of a change for each sighting
    for name, count in erased.items():
        write.audit("erase_sightings", name, detail=str(count))


def switch_over(write: Write, model: str, encoder: str) -> tuple[int, int]:
    """Once nothing is waiting. Gives the numbers of faces and of sightings."""
    _check_still_staging(write, encoder)
    switched = _switch(write, faces), _switch(write, sightings)
    write.state.move_to(model, encoder)
    codes.discard_all(write)
    write.audit("reencode", detail=encoder)
    write.everything_changed()
    return switched


def _waits(table: Table) -> ColumnElement[bool]:
    return table.c.next_features_slot.is_(None)


def _switch(write: Write, table: Table) -> int:
    VECTORS.erase(write, select(table.c.features_slot))
    statement = update(table).values(
        features_slot=table.c.next_features_slot,
        cues=table.c.next_cues,
        quality=table.c.next_quality,
        **_NOTHING_STAGED,
    )
    return write.connection.execute(statement).rowcount


def _check_still_staging(write: Write, encoder: str) -> None:
    if write.state.next_encoder != encoder:
        raise ConflictError(
            "reencode_overtaken", "Another reencode, or a restore, has run on the store meanwhile."
        )
