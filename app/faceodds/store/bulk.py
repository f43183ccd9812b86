"""Reading and filling whole galleries and whole stores, in pieces of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, select, true

from faceodds.defaults import DEFAULT_GALLERY
from faceodds.records import Item, Quality
from faceodds.store.contents import CROP, EMBEDDING, LABEL, METADATA
from faceodds.store.different_people import newer_by_person
from faceodds.store.embeddings import unpack
from faceodds.store.faces import NewFace, erase_encoded
from faceodds.store.label_index import forget_labels
from faceodds.store.people import FACE_COUNT, NewPerson, erase_people
from faceodds.store.pgvector import codes
from faceodds.store.reading import AnyRow, read_in_chunks
from faceodds.store.records import GalleryRecord
from faceodds.store.sightings import erase_every_sighting
from faceodds.store.tables import audit, faces, galleries, keys, metadata, people, sightings
from faceodds.store.write import Write

_FACES_AT_ONCE = 1000

# The tables that a backup copies row for row.
PlainTable = Literal["keys", "audit"]
# Those whose rows an import adds, under their own UUIDs if it can.
NamedTable = Literal["people", "faces", "groups", "sightings"]

_PEOPLE = select(
    people,
    LABEL,
    METADATA,
    FACE_COUNT,
)
_THEIR_FACES = (
    select(faces, EMBEDDING, CROP)
    .where(faces.c.person_id.in_(bindparam("ids", expanding=True)))
    .order_by(faces.c.person_id, faces.c.id)
)


def whole_people(connection: Connection, gallery_id: int) -> Iterator[list[NewPerson]]:
    """Everything about everybody, oldest first, in the form that `add_people` takes."""
    in_gallery = _PEOPLE.where(people.c.gallery_id == gallery_id)
    newer = newer_by_person(connection, gallery_id)
    for rows in read_in_chunks(connection, in_gallery, people.c.id, _FACES_AT_ONCE):
        start = count = 0
        for stop, row in enumerate(rows, 1):
            count += row.faces
            if count >= _FACES_AT_ONCE or stop == len(rows):
                yield _with_faces(connection, rows[start:stop], newer)
                start, count = stop, 0


def whole_face(row: AnyRow) -> NewFace:
    """From a row of `faces` or `sightings`, with its embedding and its crop."""
    return NewFace(
        embedding=unpack([row.embedding])[0],
        cues=None if row.cues is None else unpack([row.cues])[0],
        quality=row.quality and Quality(**row.quality),
        crop=row.crop,
        photo_hash=row.photo_hash,
        id=row.id,
        uuid=row.uuid,
        created_at=row.created_at,
    )


def whole_table(
    connection: Connection, name: PlainTable, kind: Callable[..., Item], size: int
) -> Iterator[list[Item]]:
    table = metadata.tables[name]
    for rows in read_in_chunks(connection, select(table), table.c.id, size):
        yield [kind(**row._asdict()) for row in rows]


def fill_table(write: Write, name: PlainTable, records: Iterable[object]) -> None:
    write.insert(metadata.tables[name], list(map(vars, records)))


def put_gallery(write: Write, gallery: GalleryRecord) -> None:
    """With its own id and date. Its counts grow as it is filled."""
    write.insert(galleries, [vars(gallery) | {"people": 0, "faces": 0, "sightings": 0}])


def uuids_in_use(connection: Connection, name: NamedTable, uuids: Iterable[str | None]) -> set[str]:
    uuid = metadata.tables[name].c.uuid
    return set(connection.scalars(select(uuid).where(uuid.in_(list(uuids)))))


def holds_anything(connection: Connection) -> bool:
    own_galleries = select(galleries).where(galleries.c.name != DEFAULT_GALLERY)
    queries = select(people), select(sightings), own_galleries, select(keys)
    return any(connection.scalar(select(query.exists())) for query in queries)


def erase_everything(write: Write) -> None:
    codes.discard_all(write)
    erase_every_sighting(write, None)
    erase_encoded(write, faces, true())
    erase_people(write, true())
    forget_labels(write, None)
    for table in (galleries, keys, audit):
        write.connection.execute(delete(table))


def refresh_statistics(write: Write) -> None:
    """After a bulk load, so that queries are not planned for empty tables."""
    if not write.on_sqlite:
        write.connection.exec_driver_sql(
            "ANALYZE people, faces, groups, sightings, rejections, "
            "texts, vectors, crops, label_blocks, label_keys"
        )


def _with_faces(
    connection: Connection, rows: Sequence[AnyRow], newer: Mapping[int, Sequence[int]]
) -> list[NewPerson]:
    theirs = defaultdict(list)
    for face in connection.execute(_THEIR_FACES, {"ids": [row.id for row in rows]}).all():
        theirs[face.person_id].append(whole_face(face))
    return [
        NewPerson(
            row.label,
            row.metadata,
            theirs[row.id],
            row.suspended,
            row.id,
            row.uuid,
            row.created_at,
            newer.get(row.id, ()),
        )
        for row in rows
    ]
