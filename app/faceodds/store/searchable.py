"""Faces read from the store as templates. Suspended people's come only when asked for."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, select

from faceodds.index.rows import Faces
from faceodds.store.contents import EMBEDDING
from faceodds.store.embeddings import templates_of
from faceodds.store.reading import AnyRow, read_in_chunks
from faceodds.store.saved_blocks import Span
from faceodds.store.tables import faces, people
from faceodds_model.model import Model

PEOPLE_PER_CHUNK = 2_000
_NUMBERS_PER_CHUNK = 2_500_000
_FACES_PER_SPAN_READ = 4096

VECTORS = select(faces.c.id, faces.c.person_id, EMBEDDING, faces.c.cues)
_OF_PEOPLE = (
    VECTORS.join_from(faces, people)
    .where(
        people.c.id.in_(bindparam("ids", expanding=True)),
        # Adding zero keeps the planner from walking the whole gallery by its index.
        people.c.gallery_id + 0 == bindparam("gallery_id"),
        people.c.suspended == bindparam("suspended"),
    )
    .order_by(faces.c.person_id, faces.c.id)
)
_OF_SPAN = (
    VECTORS.join_from(people, faces)
    .where(
        people.c.gallery_id == bindparam("gallery_id"),
        people.c.id > bindparam("after"),
        people.c.id <= bindparam("last"),
        ~people.c.suspended,
    )
    .order_by(people.c.id, faces.c.id)
)


def suspended_people(connection: Connection, gallery_id: int) -> Sequence[int]:
    suspended = select(people.c.id).where(people.c.gallery_id == gallery_id, people.c.suspended)
    return connection.scalars(suspended).all()


def faces_of_gallery(connection: Connection, model: Model, gallery_id: int) -> Iterator[Faces]:
    left_out = np.array(suspended_people(connection, gallery_id), np.int64)
    query, size = VECTORS.where(faces.c.gallery_id == gallery_id), _NUMBERS_PER_CHUNK
    for rows in read_in_chunks(connection, query, faces.c.id, size // model.dimension):
        chunk = as_faces(model, rows)
        yield (
            chunk[np.flatnonzero(~np.isin(chunk.person_ids, left_out))] if len(left_out) else chunk
        )


def faces_of_next_people(
    connection: Connection, model: Model, gallery_id: int, span: Span
) -> Faces:
    """Every face of the first people in the span, by person and then by face."""
    wanted = {"gallery_id": gallery_id, **span._asdict()}
    rows = list(connection.execute(_OF_SPAN.limit(_FACES_PER_SPAN_READ), wanted))
    if len(rows) == _FACES_PER_SPAN_READ:
        rest = (faces.c.person_id == rows[-1].person_id) & (faces.c.id > rows[-1].id)
        rows += connection.execute(VECTORS.where(rest).order_by(faces.c.id))
    return as_faces(model, rows)


def faces_enrolled_after(
    connection: Connection, model: Model, gallery_id: int, after: int
) -> Faces:
    """The next chunk, by row id. It is empty at the end."""
    later = VECTORS.where(faces.c.gallery_id == gallery_id, faces.c.id > after)
    rows = connection.execute(later.order_by(faces.c.id).limit(PEOPLE_PER_CHUNK))
    return as_faces(model, rows.all())


def faces_of_people(
    connection: Connection,
    model: Model,
    gallery_id: int,
    person_ids: Sequence[int],
    *,
    suspended: bool = False,
) -> Faces:
    """Of those among them who are in this gallery, by person and then by face."""
    wanted = {"ids": person_ids, "gallery_id": gallery_id, "suspended": suspended}
    return as_faces(model, connection.execute(_OF_PEOPLE, wanted).all())


def first_faces(
    connection: Connection, model: Model, person_ids: Iterable[int], each: int, enough: int
) -> Faces:
    """Up to `each` faces of one person after another, suspended or not, until there are enough."""
    rows: list[AnyRow] = []
    for person_id in person_ids:
        theirs = VECTORS.where(faces.c.person_id == person_id).order_by(faces.c.id)
        rows += connection.execute(theirs.limit(each)).all()
        if len(rows) >= enough:
            break
    return as_faces(model, rows)


def as_faces(model: Model, rows: Sequence[AnyRow]) -> Faces:
    """From rows of VECTORS."""
    return Faces(
        np.array([row[0] for row in rows], np.int64),
        np.array([row[1] for row in rows], np.int64),
        templates_of(model, rows),
    )
