"""One process's copy of the store's galleries, indexes and keys, kept current by the change log."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from faceodds.gallery.contents import FEATURES
from faceodds.gallery.database import Database
from faceodds.gallery.galleries import unknown_gallery
from faceodds.gallery.index import GalleryIndex
from faceodds.gallery.keys import Grant, live_grants
from faceodds.gallery.paging import AnyRow, read_in_chunks
from faceodds.gallery.schema import changes, faces, galleries, people, state
from faceodds.gallery.vectors import Vector, templates_of
from faceodds.gallery.write import CHANGE_LOG_SPAN, check_fingerprint
from faceodds_model.model import Model

_NUMBERS_PER_CHUNK = 2_500_000
_PEOPLE_PER_CHUNK = 2_000

_STATE = select(state.c.version, state.c.encoder, state.c.running_fingerprint)
_CHANGES = select(changes.c.gallery_id, changes.c.person_id).where(
    changes.c.id > bindparam("after")
)
_VECTORS = select(faces.c.id, faces.c.person_id, FEATURES, faces.c.cues)
_OF_PEOPLE = (
    _VECTORS.join_from(faces, people)
    .order_by(faces.c.id)
    .where(
        people.c.id.in_(bindparam("ids", expanding=True)),
        # Adding zero keeps the planner from walking the whole gallery by its index.
        people.c.gallery_id + 0 == bindparam("gallery_id"),
        ~people.c.suspended,
    )
)


@dataclass(frozen=True)
class LiveGallery:
    id: int
    name: str
    max_false_match_rate: float | None
    keep_crops: bool
    audit_decisions: bool
    index: GalleryIndex


class Follower:
    def __init__(self, database: Database, model: Model) -> None:
        self._database = database
        self._model = model
        self._lock = threading.Lock()
        self._version = -1
        self._indexes: dict[int, GalleryIndex] = {}
        self.galleries: dict[str, LiveGallery] = {}
        self.grants: dict[str, Grant] = {}
        self.catch_up()

    def gallery(self, name: str) -> LiveGallery:
        gallery = self.galleries.get(name)
        if gallery is None:
            raise unknown_gallery(name)
        return gallery

    def catch_up(self) -> None:
        """On return, every write acknowledged before the call, by any process, is in effect."""
        with self._database.read() as connection:
            wanted = self._stored_version(connection)
        if wanted == self._version:
            return
        with self._lock:
            if wanted == self._version:
                return
            with self._database.snapshot() as connection:
                version = self._stored_version(connection)
                # A version that went back means that a backup was restored.
                if self._version >= 0 and 0 <= version - self._version < CHANGE_LOG_SPAN:
                    self._apply_changes(connection)
                else:
                    self._load_everything(connection)
            self._version = version

    def _stored_version(self, connection: Connection) -> int:
        version, encoder, running = connection.execute(_STATE).one()
        check_fingerprint(encoder, self._model.encoder_fingerprint)
        check_fingerprint(running, self._model.fingerprint)
        return int(version)

    def _load_everything(self, connection: Connection) -> None:
        suspended = connection.execute(select(people.c.id).where(people.c.suspended)).scalars()
        left_out = np.fromiter(suspended, np.int64)
        self._indexes = {
            gallery_id: self._load_index(connection, gallery_id, left_out)
            for gallery_id in connection.execute(select(galleries.c.id)).scalars().all()
        }
        self._load_catalogue(connection)

    def _load_index(
        self, connection: Connection, gallery_id: int, left_out: NDArray[np.int64]
    ) -> GalleryIndex:
        index = GalleryIndex(self._model)
        rows_per_chunk = _NUMBERS_PER_CHUNK // self._model.dimension
        in_gallery = _VECTORS.where(faces.c.gallery_id == gallery_id)
        for rows in read_in_chunks(connection, in_gallery, faces.c.id, rows_per_chunk):
            face_ids, person_ids, templates = self._as_arrays(rows)
            kept = ~np.isin(person_ids, left_out)
            index.add(face_ids[kept], person_ids[kept], templates[kept])
        return index

    def _apply_changes(self, connection: Connection) -> None:
        changed: dict[int, set[int]] = defaultdict(set)
        catalogue_changed = False
        for gallery_id, person_id in connection.execute(_CHANGES, {"after": self._version}).all():
            if person_id is not None:
                changed[gallery_id].add(person_id)
            else:
                catalogue_changed = True
                self._indexes.pop(gallery_id, None)
        for gallery_id, person_ids in changed.items():
            index, ids = self._index_of(gallery_id), sorted(person_ids)
            for start in range(0, len(ids), _PEOPLE_PER_CHUNK):
                chunk = ids[start : start + _PEOPLE_PER_CHUNK]
                rows = connection.execute(
                    _OF_PEOPLE, {"ids": chunk, "gallery_id": gallery_id}
                ).all()
                index.replace_people(chunk, *self._as_arrays(rows))
        if catalogue_changed:
            self._load_catalogue(connection)

    def _load_catalogue(self, connection: Connection) -> None:
        self.galleries = {
            row.name: LiveGallery(
                row.id,
                row.name,
                row.max_false_match_rate,
                row.keep_crops,
                row.audit_decisions,
                self._index_of(row.id),
            )
            for row in connection.execute(select(galleries))
        }
        self._indexes = {gallery.id: gallery.index for gallery in self.galleries.values()}
        self.grants = live_grants(connection)

    def _index_of(self, gallery_id: int) -> GalleryIndex:
        if gallery_id not in self._indexes:
            self._indexes[gallery_id] = GalleryIndex(self._model)
        return self._indexes[gallery_id]

    def _as_arrays(
        self, rows: Sequence[AnyRow]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], Vector]:
        return (
            np.array([row[0] for row in rows], np.int64),
            np.array([row[1] for row in rows], np.int64),
            templates_of(self._model, rows),
        )
