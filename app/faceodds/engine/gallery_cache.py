"""One process's copy of the store's galleries, indexes and keys, kept current by the change log."""

import threading
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from faceodds.index.gallery_index import GalleryIndex
from faceodds.store.database import Database
from faceodds.store.galleries import unknown_gallery
from faceodds.store.keys import Grant, live_grants
from faceodds.store.paging import AnyRow
from faceodds.store.pgvector.index import PgvectorIndex
from faceodds.store.searchable import PEOPLE_PER_CHUNK, faces_of_gallery, faces_of_people
from faceodds.store.tables import changes, coded_galleries, galleries, state
from faceodds.store.write import CHANGE_LOG_SPAN, check_fingerprint
from faceodds_model.model import Model

Index = GalleryIndex | PgvectorIndex

_STATE = select(state.c.version, state.c.encoder, state.c.running_fingerprint)
_CHANGES = select(changes.c.gallery_id, changes.c.person_id).where(
    changes.c.id > bindparam("after")
)
_GALLERIES = select(galleries, coded_galleries.c.id.is_not(None).label("coded")).outerjoin(
    coded_galleries
)


@dataclass(frozen=True)
class LiveGallery:
    id: int
    name: str
    max_false_match_rate: float | None
    keep_crops: bool
    audit_decisions: bool
    index: Index


class GalleryCache:
    def __init__(self, database: Database, model: Model) -> None:
        self._database = database
        self._model = model
        self._lock = threading.Lock()
        self._version = -1
        self._indexes: dict[int, Index] = {}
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
                    self._indexes = {}
                    self._load_catalogue(connection)
            self._version = version

    def _stored_version(self, connection: Connection) -> int:
        version, encoder, running = connection.execute(_STATE).one()
        check_fingerprint(encoder, self._model.encoder_fingerprint)
        check_fingerprint(running, self._model.fingerprint)
        return int(version)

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
            index, ids = self._indexes.get(gallery_id), sorted(person_ids)
            # A new or emptied gallery is loaded whole below, and pgvector's needs no following.
            if isinstance(index, GalleryIndex):
                for start in range(0, len(ids), PEOPLE_PER_CHUNK):
                    chunk = ids[start : start + PEOPLE_PER_CHUNK]
                    faces = faces_of_people(connection, self._model, gallery_id, chunk)
                    index.replace_people(chunk, faces.face_ids, faces.person_ids, faces.templates)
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
                self._index_of(connection, row),
            )
            for row in connection.execute(_GALLERIES).all()
        }
        self._indexes = {gallery.id: gallery.index for gallery in self.galleries.values()}
        self.grants = live_grants(connection)

    def _index_of(self, connection: Connection, gallery: AnyRow) -> Index:
        index = self._indexes.get(gallery.id)
        if gallery.coded:
            return PgvectorIndex(self._database, self._model, gallery.id)
        if not isinstance(index, GalleryIndex):
            index = GalleryIndex(self._model)
            chunks = faces_of_gallery(connection, self._model, gallery.id) if gallery.faces else ()
            for faces in chunks:
                index.add(faces.face_ids, faces.person_ids, faces.templates)
        return index
