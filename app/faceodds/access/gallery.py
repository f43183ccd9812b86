"""One gallery, as a key that may use it reaches it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.errors import StorageFullError
from faceodds.store.database import Reader
from faceodds.store.galleries import read_gallery
from faceodds.store.records import GalleryRecord
from faceodds.store.write import Write

logger = logging.getLogger(__name__)

Decision = tuple[str | None, str | None, bool]  # person id, face id, whether they matched


@dataclass(frozen=True)
class OpenGallery(LiveGallery):
    """`Caller.gallery` makes it, so a use case that takes one has no key to check."""

    _service: Service
    _key_id: str

    def read(self) -> AbstractContextManager[Reader]:
        return self._service.database.read()

    def snapshot(self) -> AbstractContextManager[Reader]:
        return self._service.database.snapshot()

    @contextmanager
    def write(self) -> Iterator[tuple[Write, GalleryRecord]]:
        """A transaction in the key's name, and the gallery as it stands within it."""
        with self._service.write(self._key_id) as write:
            yield write, read_gallery(write.connection, self.id)

    def record_decisions(self, action: str, decisions: Sequence[Decision]) -> None:
        for _, _, matched in decisions:
            self._service.metrics.decided(action, matched=matched)
        if not (self.audit_decisions and decisions):
            return
        try:
            with self._service.write(self._key_id) as write:
                for person_id, face_id, matched in decisions:
                    outcome = "match" if matched else "no_match"
                    write.audit(action, self.name, person_id, face_id, detail=outcome)
        except StorageFullError:
            logger.error("The disk is full, so a decision is missing from the audit log.")
