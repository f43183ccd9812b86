"""One process's copy of the store's galleries, indexes and keys, kept current by the change log."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from faceodds.engine.index_loader import IndexLoader
from faceodds.index.gallery_index import GalleryIndex
from faceodds.store.database import Database, Reader
from faceodds.store.galleries import all_galleries
from faceodds.store.keys import Grant, live_grants
from faceodds.store.pgvector.codes import coded_gallery_ids
from faceodds.store.pgvector.index import PgvectorIndex
from faceodds.store.records import GalleryRecord
from faceodds.store.saved_blocks import Shelf
from faceodds.store.searchable import PEOPLE_PER_CHUNK, faces_of_people, suspended_people
from faceodds.store.state import changes_after, log_reaches, read_state
from faceodds.store.write import check_fingerprint
from faceodds_model.decision import default_false_match_rate
from faceodds_model.model import Model

Index = GalleryIndex | PgvectorIndex


@dataclass(frozen=True)
class LiveGallery:
    id: int
    name: str
    max_false_match_rate: float | None
    keep_crops: bool
    audit_decisions: bool
    sighting_days: float | None
    identify_keys_add_sightings: bool
    index: Index
    # They never match, but enrollment and checks must notice them under another label.
    suspended: GalleryIndex

    def usual_rate(self, compared: int) -> float:
        """The false-match rate of a search among so many, for a caller who gives none."""
        return self.max_false_match_rate or default_false_match_rate(compared)


class GalleryCache:
    def __init__(self, database: Database, model: Model) -> None:
        self._database = database
        self._model = model
        self._loader = IndexLoader(model)
        self._lock = threading.Lock()
        self._version = -1
        self._loaded: dict[int, LiveGallery] = {}
        self.galleries: dict[str, LiveGallery] = {}
        self.grants: dict[str, Grant] = {}
        self.catch_up()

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
                if version >= self._version and log_reaches(connection, self._version):
                    self._apply_changes(connection)
                else:
                    self._loaded = {}
                    self._load_catalogue(connection)
            self._version = version

    def _stored_version(self, connection: Reader) -> int:
        state = read_state(connection)
        check_fingerprint(state.encoder, self._model.encoder_fingerprint)
        check_fingerprint(state.running_fingerprint, self._model.fingerprint)
        return state.version

    def _apply_changes(self, connection: Reader) -> None:
        changed: dict[int, set[int]] = defaultdict(set)
        catalogue_changed = False
        for gallery_id, person_id in changes_after(connection, self._version):
            if gallery_id is not None and person_id is not None:
                changed[gallery_id].add(person_id)
            else:
                catalogue_changed = True
                if gallery_id is not None:
                    self._loaded.pop(gallery_id, None)
        for gallery_id, person_ids in changed.items():
            # A new or emptied gallery is loaded whole below, and pgvector's needs no following.
            if gallery := self._loaded.get(gallery_id):
                ids = sorted(person_ids)
                self._load_people(connection, gallery.suspended, gallery_id, ids, suspended=True)
                if isinstance(gallery.index, GalleryIndex):
                    self._load_people(connection, gallery.index, gallery_id, ids, suspended=False)
        if catalogue_changed:
            self._load_catalogue(connection)

    def _load_people(
        self,
        connection: Reader,
        index: GalleryIndex,
        gallery_id: int,
        ids: Sequence[int],
        *,
        suspended: bool,
    ) -> None:
        for start in range(0, len(ids), PEOPLE_PER_CHUNK):
            chunk = ids[start : start + PEOPLE_PER_CHUNK]
            faces = faces_of_people(connection, self._model, gallery_id, chunk, suspended=suspended)
            if len(faces) or index.faces:
                index.replace_people(chunk, faces.face_ids, faces.person_ids, faces.templates)

    def _load_catalogue(self, connection: Reader) -> None:
        coded = coded_gallery_ids(connection)
        self.galleries = {
            row.name: LiveGallery(
                row.id,
                row.name,
                row.max_false_match_rate,
                row.keep_crops,
                row.audit_decisions,
                row.sighting_days,
                row.identify_keys_add_sightings,
                self._index_of(connection, row, coded=row.id in coded),
                self._suspended_of(connection, row.id),
            )
            for row in all_galleries(connection)
        }
        self._loaded = {gallery.id: gallery for gallery in self.galleries.values()}
        self.grants = live_grants(connection)

    def _index_of(self, connection: Reader, gallery: GalleryRecord, *, coded: bool) -> Index:
        index = self._loaded[gallery.id].index if gallery.id in self._loaded else None
        if coded:
            return PgvectorIndex(self._database, self._model, gallery.id)
        if isinstance(index, GalleryIndex):
            return index
        if not gallery.faces:
            return GalleryIndex(self._model)
        return self._loader.load(connection, Shelf(gallery.id, "faces"))

    def _suspended_of(self, connection: Reader, gallery_id: int) -> GalleryIndex:
        if gallery_id in self._loaded:
            return self._loaded[gallery_id].suspended
        index, ids = GalleryIndex(self._model), suspended_people(connection, gallery_id)
        self._load_people(connection, index, gallery_id, ids, suspended=True)
        return index
