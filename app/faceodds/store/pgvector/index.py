"""A gallery that is searched inside PostgreSQL, and takes none of a replica's memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import numpy as np
from sqlalchemy import Connection, Select, select, text

from faceodds.errors import ConflictError, UnavailableError
from faceodds.index.cohort_sample import cohort_keys, first_of_each
from faceodds.index.gallery_index import EXACT_SCAN_FACES, Neighbourhood
from faceodds.index.quantizer import Vectors
from faceodds.index.rows import Faces, Templates
from faceodds.index.shortlist import WIDENING, aim_for, people_wanted
from faceodds.store.database import Database
from faceodds.store.pgvector.codes import bits_of, face_codes
from faceodds.store.reading import AnyRow
from faceodds.store.searchable import VECTORS, as_faces, faces_of_people
from faceodds.store.tables import coded_galleries, faces
from faceodds_model.decision import COHORT_SIZE, Cohort
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model


class PgvectorIndex:
    """Answers as a GalleryIndex does, each time from one moment of the store."""

    def __init__(self, database: Database, model: Model, gallery_id: int) -> None:
        self._database = database
        self._model = model
        self._id = gallery_id
        self._codes = select(face_codes.c.face_id).where(face_codes.c.gallery_id == gallery_id)

    @property
    def faces(self) -> int:
        with self._reading() as (_, size):
            return int(size.faces)

    @property
    def people(self) -> int:
        with self._reading() as (_, size):
            return int(size.people)

    @property
    def cohort(self) -> Cohort:
        with self._reading() as (connection, _):
            return self._cohort(connection)

    def neighbourhood(
        self, probe: Templates, limit: int, measure: str = DEFAULT_MEASURE
    ) -> Neighbourhood:
        with self._reading() as (connection, size):
            if size.faces <= EXACT_SCAN_FACES:
                found = self._read(connection, self._codes)
            else:
                people = self._likeliest_people(connection, size.faces, probe, limit, measure)
                found = faces_of_people(connection, self._model, self._id, people)
            cohort = self._cohort(connection)
        return Neighbourhood(found.face_ids, found.person_ids, found.templates, cohort, size.people)

    def nearest_pairs(self, **_options: object) -> NoReturn:
        raise ConflictError(
            "gallery_too_large", "A gallery on pgvector cannot be checked: each face costs a scan."
        )

    people_with_several_faces = nearest_pairs

    def _likeliest_people(
        self, connection: Connection, size: int, probe: Templates, limit: int, measure: str
    ) -> list[int]:
        wanted = people_wanted(limit)
        directions, count = aim_for(self._model, probe, measure, size, wanted)
        near = self._read(connection, self._nearest(directions, count))
        # People with many faces each can crowd everyone else out.
        while len(np.unique(near.person_ids)) < wanted and len(near) == count:
            count *= WIDENING
            near = self._read(connection, self._nearest(directions, count))
        scores = self._model.measures[measure].score(probe[None], near.templates)[0]
        best_first = near.person_ids[np.argsort(-scores, kind="stable")]
        return list(dict.fromkeys(best_first.tolist()))[:wanted]

    def _nearest(self, directions: Vectors, count: int) -> Select[int]:
        codes = {
            f"code{number}": "".join("01"[bit] for bit in bits.tolist())
            for number, bits in enumerate(bits_of(directions))
        }
        distances = ", ".join(f'code <~> CAST(:{name} AS "bit")' for name in codes)
        distance = text(f"least({distances})").bindparams(**codes)
        return self._codes.order_by(distance, face_codes.c.face_id).limit(count)

    def _cohort(self, connection: Connection) -> Cohort:
        in_turn = self._codes.add_columns(face_codes.c.person_id).order_by(
            face_codes.c.cohort_key, face_codes.c.face_id
        )
        count = COHORT_SIZE
        while True:
            found = np.array(connection.execute(in_turn.limit(count)).all(), np.int64)
            face_ids, people = found.reshape(-1, 2).T
            chosen = face_ids[first_of_each(people)][:COHORT_SIZE]
            if len(chosen) == COHORT_SIZE or len(people) < count:
                break
            count *= WIDENING
        sample = self._read(connection, chosen.tolist())
        sample = sample[np.lexsort((sample.face_ids, cohort_keys(sample.templates)))]
        return Cohort(self._model, sample.templates, sample.person_ids)

    def _read(self, connection: Connection, face_ids: Select[int] | list[int]) -> Faces:
        query = VECTORS.where(faces.c.id.in_(face_ids)).order_by(faces.c.person_id, faces.c.id)
        return as_faces(self._model, connection.execute(query).all())

    @contextmanager
    def _reading(self) -> Iterator[tuple[Connection, AnyRow]]:
        ours = select(coded_galleries).filter_by(id=self._id, fingerprint=self._model.fingerprint)
        with self._database.snapshot() as connection:
            size = connection.execute(ours).first()
            if size is None:
                raise UnavailableError(
                    "gallery_changed", "The gallery has just left pgvector. Try again."
                )
            yield connection, size
