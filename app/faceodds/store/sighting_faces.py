"""Sightings read from the store as templates. Those too poor to judge are left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, func, select

from faceodds.index.rows import Faces, Ids
from faceodds.records import Quality
from faceodds.store.contents import SIGHTING_CROP, SIGHTING_EMBEDDING
from faceodds.store.embeddings import templates_of, unpack
from faceodds.store.faces import NewFace
from faceodds.store.reading import AnyRow
from faceodds.store.saved_blocks import Span
from faceodds.store.sighting_lists import SAMPLE
from faceodds.store.sightings import IDS_AT_ONCE
from faceodds.store.tables import groups, sightings
from faceodds_model.model import Model
from faceodds_model.vectors import Flags

_OWN = sightings.c
# A face that came as an embedding has no quality, and is never too poor.
_IS_USABLE = func.coalesce(_OWN.quality["score"].as_float(), 1) > 0
_VECTORS = select(_OWN.id, SIGHTING_EMBEDDING, _OWN.cues).where(_IS_USABLE)
_OF_GROUP = _VECTORS.where(_OWN.id.in_(SAMPLE)).order_by(_OWN.id)
_NOT_RECOGNISED = _OF_GROUP.where(~_OWN.recognised)
_PLACED = (
    select(
        _OWN.id,
        _OWN.photo_id,
        func.coalesce(_OWN.group_id, 0),
        func.coalesce(groups.c.person_id, 0),
        _OWN.recognised,
        SIGHTING_EMBEDDING,
        _OWN.cues,
    )
    .outerjoin_from(sightings, groups)
    .where(_IS_USABLE)
)


@dataclass(frozen=True)
class Placed:
    """Where each of some sightings stands. A group or person of 0 is none."""

    ids: Ids
    photo_ids: Ids
    group_ids: Ids
    person_ids: Ids
    recognised: Flags


def sighted_faces(
    connection: Connection, model: Model, gallery_id: int, row_ids: Collection[int]
) -> Faces:
    """Of those among them that are in this gallery. Each is a person of its own."""
    return _where(connection, model, _OWN.id.in_(row_ids) & (_OWN.gallery_id + 0 == gallery_id))


def next_sighted_faces(connection: Connection, model: Model, gallery_id: int, span: Span) -> Faces:
    """The first chunk of a gallery's that lie in the span."""
    query = _next_chunk(_VECTORS.where(_OWN.id <= span.last), gallery_id, span.after)
    return _as_faces(model, connection.execute(query).all())


def placed_faces_after(
    connection: Connection, model: Model, gallery_id: int, after: int, *, up_to: int, limit: int
) -> tuple[Placed, Faces]:
    query = _next_chunk(_PLACED.where(_OWN.id <= up_to), gallery_id, after)
    rows = connection.execute(query.limit(min(limit, IDS_AT_ONCE))).all()
    photos, in_groups, named, recognised = (
        np.array([row[1:5] for row in rows], np.int64).reshape(-1, 4).T
    )
    faces = _as_faces(model, rows)
    return Placed(faces.face_ids, photos, in_groups, named, recognised > 0), faces


def cohort_faces(connection: Connection, model: Model, gallery_id: int, count: int) -> Faces:
    """A sample that depends on the photos alone, not on the order in which they came."""
    first = select(_OWN.id).where(_OWN.gallery_id == gallery_id, _IS_USABLE)
    first = first.order_by(_OWN.photo_hash, _OWN.id).limit(count)
    return _where(connection, model, _OWN.id.in_(first.correlate(None)))


def group_faces(
    connection: Connection, model: Model, group_id: int, count: int, *, recognised: bool = True
) -> Faces:
    """A sample of up to `count`. Those that identify put there fill it up, if they are wanted."""
    query = _OF_GROUP if recognised else _NOT_RECOGNISED
    return _as_faces(model, connection.execute(query, {"group_id": group_id, "count": count}).all())


def faces_to_enroll(connection: Connection, row_ids: Collection[int]) -> dict[int, NewFace]:
    """By row id."""
    query = select(_OWN.id, SIGHTING_EMBEDDING, _OWN.cues, _OWN.quality, SIGHTING_CROP)
    return {
        row.id: NewFace(
            embedding=unpack([row.embedding])[0],
            cues=None if row.cues is None else unpack([row.cues])[0],
            quality=row.quality and Quality(**row.quality),
            crop=row.crop,
        )
        for row in connection.execute(query.where(_OWN.id.in_(row_ids)).order_by(_OWN.id))
    }


def _next_chunk(
    query: Select[*tuple[object, ...]], gallery_id: int, after: int
) -> Select[*tuple[object, ...]]:
    later = query.where(_OWN.gallery_id == gallery_id, _OWN.id > after)
    return later.order_by(_OWN.id).limit(IDS_AT_ONCE)


def _where(connection: Connection, model: Model, condition: ColumnElement[bool]) -> Faces:
    return _as_faces(model, connection.execute(_VECTORS.where(condition).order_by(_OWN.id)).all())


def _as_faces(model: Model, rows: Sequence[AnyRow]) -> Faces:
    ids = np.array([row[0] for row in rows], np.int64)
    return Faces(ids, ids, templates_of(model, rows))
