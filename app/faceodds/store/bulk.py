"""Reading a whole gallery in pieces of bounded size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, bindparam, func, select

from faceodds.records import Quality
from faceodds.store.contents import CROP, FEATURES, LABEL, METADATA
from faceodds.store.embeddings import unpack
from faceodds.store.faces import NewFace
from faceodds.store.paging import AnyRow, read_in_chunks
from faceodds.store.people import NewPerson
from faceodds.store.tables import faces, people

_FACES_AT_ONCE = 1000

_PEOPLE = select(
    people,
    LABEL,
    METADATA,
    select(func.count()).where(faces.c.person_id == people.c.id).scalar_subquery().label("faces"),
)
_THEIR_FACES = (
    select(faces, FEATURES, CROP)
    .where(faces.c.person_id.in_(bindparam("ids", expanding=True)))
    .order_by(faces.c.person_id, faces.c.id)
)


def whole_people(connection: Connection, gallery_id: int) -> Iterator[list[NewPerson]]:
    """Everything about everybody, oldest first, in the form that `add_people` takes."""
    in_gallery = _PEOPLE.where(people.c.gallery_id == gallery_id)
    for rows in read_in_chunks(connection, in_gallery, people.c.id, _FACES_AT_ONCE):
        start = count = 0
        for stop, row in enumerate(rows, 1):
            count += row.faces
            if count >= _FACES_AT_ONCE or stop == len(rows):
                yield _with_faces(connection, rows[start:stop])
                start, count = stop, 0


def _with_faces(connection: Connection, rows: Sequence[AnyRow]) -> list[NewPerson]:
    theirs = defaultdict(list)
    for face in connection.execute(_THEIR_FACES, {"ids": [row.id for row in rows]}).all():
        theirs[face.person_id].append(
            NewFace(
                features=unpack([face.features])[0],
                cues=None if face.cues is None else unpack([face.cues])[0],
                quality=face.quality and Quality(**face.quality),
                crop=face.crop,
                photo_hash=face.photo_hash,
                id=face.id,
                uuid=face.uuid,
                created_at=face.created_at,
            )
        )
    return [
        NewPerson(
            row.label, row.metadata, theirs[row.id], row.suspended, row.id, row.uuid, row.created_at
        )
        for row in rows
    ]
