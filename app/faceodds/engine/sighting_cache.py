"""One process's indexes of sightings, kept current by the change log.

A gallery's is loaded by its first search and has a lock of its own, so neither a start nor an
identify ever waits for sightings.
"""

import threading
from dataclasses import dataclass, field

from faceodds.engine.index_loader import IndexLoader
from faceodds.index.gallery_index import GalleryIndex
from faceodds.store.database import Database, Reader
from faceodds.store.saved_blocks import Shelf
from faceodds.store.sighting_faces import sighted_faces
from faceodds.store.sightings import in_chunks
from faceodds.store.state import read_state, sightings_changed_after
from faceodds_model.model import Model


@dataclass
class _Held:
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: GalleryIndex | None = None
    version: int = 0


class SightingCache:
    """In these indexes, each sighting is a person of its own."""

    def __init__(self, database: Database, model: Model) -> None:
        self._database = database
        self._model = model
        self._loader = IndexLoader(model)
        self._held: dict[int, _Held] = {}

    def index_of(self, gallery_id: int) -> GalleryIndex:
        """On return, every write acknowledged before the call, by any process, is in effect."""
        held = self._held.setdefault(gallery_id, _Held())
        with held.lock:
            self._follow(gallery_id, held)
            while held.index is None:
                self._load(gallery_id, held)
                self._follow(gallery_id, held)
            return held.index

    def catch_up(self) -> None:
        """Wipe what was erased. An index that is in another thread's hands is left to that."""
        for gallery_id, held in list(self._held.items()):
            if held.lock.acquire(blocking=False):
                try:
                    self._follow(gallery_id, held)
                finally:
                    held.lock.release()

    def _load(self, gallery_id: int, held: _Held) -> None:
        """In short reads, since a long one would hold up erasure. The log makes good the rest."""
        with self._database.read() as connection:
            version = read_state(connection).version
            index = self._loader.load(connection, Shelf(gallery_id, "sightings"))
        held.index, held.version = index, version

    def _follow(self, gallery_id: int, held: _Held) -> None:
        if held.index is None:
            return
        with self._database.snapshot() as connection:
            version = read_state(connection).version
            if version == held.version:
                return
            changed = sightings_changed_after(connection, held.version, gallery_id)
            if changed is None:
                held.index = None
            else:
                self._reload(connection, gallery_id, held.index, changed)
        held.version = version

    def _reload(
        self, connection: Reader, gallery_id: int, index: GalleryIndex, row_ids: set[int]
    ) -> None:
        for some in in_chunks(row_ids):
            faces = sighted_faces(connection, self._model, gallery_id, some)
            index.replace_people(some, faces.face_ids, faces.person_ids, faces.templates)
