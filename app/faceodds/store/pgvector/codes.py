"""Bit codes of a gallery's faces, kept in PostgreSQL for pgvector to scan.

Each bit says on which side of a fixed plane a search vector lies, so the Hamming distance between
two codes estimates the angle between two faces. Codes change in the same transaction as the faces.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, column, delete, exc, func, insert, select, table, text, update

from faceodds.errors import SetupError
from faceodds.index.cohort_sample import cohort_keys
from faceodds.index.quantizer import Vectors
from faceodds.index.rows import Faces
from faceodds.store.records import GalleryRecord
from faceodds.store.searchable import PEOPLE_PER_CHUNK, faces_of_gallery, faces_of_people
from faceodds.store.tables import coded_galleries
from faceodds.store.write import Write
from faceodds_model.model import Model

BITS = 1024

# No migration makes it, and it can always be made again from the faces.
face_codes = table(
    "face_codes", *map(column, ("gallery_id", "person_id", "face_id", "cohort_key", "code"))
)
_CREATE = f"""
    CREATE TABLE face_codes (
        gallery_id bigint NOT NULL, person_id bigint NOT NULL, face_id bigint NOT NULL,
        cohort_key bigint NOT NULL, code bit({BITS}) NOT NULL
    );
    ALTER TABLE face_codes ALTER code SET STORAGE PLAIN;
    CREATE INDEX face_codes_by_person ON face_codes (gallery_id, person_id);
    CREATE INDEX face_codes_by_key ON face_codes (gallery_id, cohort_key, face_id)
"""
_INSERT = text(f"""
    INSERT INTO face_codes
    SELECT :gallery_id, person_id::bigint, face_id::bigint, key::bigint, ('x' || code)::bit({BITS})
    FROM unnest(
        string_to_array(:person_ids, ' '), string_to_array(:face_ids, ' '),
        string_to_array(:keys, ' '), string_to_array(:codes, ' ')
    ) AS new (person_id, face_id, key, code)
""")


def bits_of(search_vectors: Vectors) -> NDArray[np.bool_]:
    return search_vectors @ _planes(search_vectors.shape[1]) > 0


def coded_gallery_ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(coded_galleries.c.id)))


def mark_coded(write: Write, gallery: GalleryRecord) -> None:
    """Without its codes, which the next service to start will make."""
    write.connection.execute(insert(coded_galleries).values(id=gallery.id, people=0, faces=0))


def turn_on(
    write: Write, model: Model, gallery: GalleryRecord, advance: Callable[[int], None]
) -> None:
    """`advance` is told how many more faces are done."""
    if write.on_sqlite:
        raise SetupError("no_pgvector", "pgvector needs a store on PostgreSQL: see --database-url.")
    turn_off(write, gallery)
    mark_coded(write, gallery)
    _build(write, model, gallery.id, advance)


def turn_off(write: Write, gallery: GalleryRecord) -> None:
    _clear(write, gallery.id)
    write.connection.execute(delete(coded_galleries).filter_by(id=gallery.id))
    write.catalogue_changed()


def discard_all(write: Write) -> None:
    """The next service to start makes them anew."""
    write.connection.exec_driver_sql("DROP TABLE IF EXISTS face_codes")
    write.connection.execute(update(coded_galleries).values(fingerprint=None))


def renew_outdated(write: Write, model: Model) -> None:
    outdated = coded_galleries.c.fingerprint.is_distinct_from(model.fingerprint)
    gallery_ids = write.connection.scalars(select(coded_galleries.c.id).where(outdated)).all()
    if gallery_ids:
        discard_all(write)
    for gallery_id in gallery_ids:
        _build(write, model, gallery_id, lambda _: None)


def follow_write(model: Model, write: Write) -> None:
    """Bring the codes into line with what this transaction has changed."""
    if write.on_sqlite:
        return
    changed = defaultdict(list)
    for gallery_id, person_id in write.changes:
        if gallery_id is None:
            continue
        if person_id is None:
            _clear(write, gallery_id)
        else:
            changed[gallery_id].append(person_id)
    if not changed:
        return
    coded = select(coded_galleries.c.id).filter_by(fingerprint=model.fingerprint)
    for gallery_id in changed.keys() & write.connection.scalars(coded):
        for start in range(0, len(changed[gallery_id]), PEOPLE_PER_CHUNK):
            _replace(
                write, model, gallery_id, changed[gallery_id][start : start + PEOPLE_PER_CHUNK]
            )


def _build(write: Write, model: Model, gallery_id: int, advance: Callable[[int], None]) -> None:
    connection = write.connection
    _check_extension(write)
    if not _table_exists(write):
        connection.exec_driver_sql(_CREATE)
    for faces in faces_of_gallery(connection, model, gallery_id):
        _insert(write, model, gallery_id, faces)
        advance(len(faces))
    connection.exec_driver_sql("ANALYZE face_codes")
    counts = select(func.count(face_codes.c.person_id.distinct()), func.count())
    people, count = connection.execute(counts.filter_by(gallery_id=gallery_id)).one()
    built = update(coded_galleries).filter_by(id=gallery_id)
    connection.execute(built.values(fingerprint=model.fingerprint, people=people, faces=count))


def _replace(write: Write, model: Model, gallery_id: int, person_ids: list[int]) -> None:
    theirs = face_codes.c.person_id.in_(person_ids)
    removal = delete(face_codes).where(face_codes.c.gallery_id == gallery_id, theirs)
    old = write.connection.scalars(removal.returning(face_codes.c.person_id)).all()
    new = faces_of_people(write.connection, model, gallery_id, person_ids)
    _insert(write, model, gallery_id, new)
    counts = {
        "people": coded_galleries.c.people + len(np.unique(new.person_ids)) - len(set(old)),
        "faces": coded_galleries.c.faces + len(new) - len(old),
    }
    write.connection.execute(update(coded_galleries).filter_by(id=gallery_id).values(counts))


def _insert(write: Write, model: Model, gallery_id: int, faces: Faces) -> None:
    if not len(faces):
        return
    packed = np.packbits(bits_of(model.search_vectors(faces.templates)), axis=1)
    columns = {
        "person_ids": " ".join(map(str, faces.person_ids.tolist())),
        "keys": " ".join(map(str, cohort_keys(faces.templates).tolist())),
        "face_ids": " ".join(map(str, faces.face_ids.tolist())),
        "codes": packed.tobytes().hex(" ", BITS // 8),
    }
    write.connection.execute(_INSERT, {"gallery_id": gallery_id, **columns})


def _clear(write: Write, gallery_id: int) -> None:
    if _table_exists(write):
        write.connection.execute(delete(face_codes).filter_by(gallery_id=gallery_id))
        emptied = update(coded_galleries).filter_by(id=gallery_id).values(people=0, faces=0)
        write.connection.execute(emptied)


def _table_exists(write: Write) -> bool:
    return write.connection.dialect.has_table(write.connection, face_codes.name)


def _check_extension(write: Write) -> None:
    try:
        write.connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
        write.connection.exec_driver_sql("SELECT B'0' <~> B'1'")
    except (exc.NotSupportedError, exc.ProgrammingError) as error:
        raise SetupError(
            "no_pgvector",
            "The database needs pgvector 0.7 or later: have its owner install it and run CREATE "
            "EXTENSION vector. `faceodds pgvector GALLERY --off` does without it. "
            f"It said: {str(error.orig).splitlines()[0]}",
        ) from error


@cache
def _planes(width: int) -> Vectors:
    """In orthogonal sets, which estimate angles better than independent planes do."""
    # The legacy generator's stream is the same in every NumPy release.
    noise = np.random.RandomState(1).standard_normal((-(-BITS // width), width, width))
    return np.hstack(list(np.linalg.qr(noise).Q))[:, :BITS].astype(np.float32)
