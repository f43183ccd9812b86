"""One gallery, as a key that may use it reaches it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.index.gallery_index import GalleryIndex
from faceodds.records import AuditEntry
from faceodds.store.database import Reader
from faceodds.store.galleries import read_gallery
from faceodds.store.records import GalleryRecord
from faceodds.store.write import Write
from faceodds_model.model import Model


class Decision(NamedTuple):
    matched: bool
    person_id: str | None
    face_id: str | None
    false_match_rate: float | None
    max_false_match_rate: float


@dataclass(frozen=True)
class OpenGallery(LiveGallery):
    """`Caller.gallery` makes it, so a use case that takes one has no key to check."""

    _service: Service
    _key_id: str

    @property
    def model(self) -> Model:
        return self._service.model

    def sighting_index(self) -> GalleryIndex:
        """Up to date. The first call in a process loads it."""
        return self._service.sighting_cache.index_of(self.id)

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
        for decision in decisions:
            self._service.metrics.decided(action, matched=decision.matched)
        if self.audit_decisions and decisions:
            shared = {"at": datetime.now(UTC), "key_id": self._key_id, "gallery": self.name}
            self._service.audit_log.add(
                [
                    AuditEntry.model_validate(
                        {"action": action, "detail": "match" if one.matched else "no_match"}
                        | shared
                        | one._asdict()
                    )
                    for one in decisions
                ]
            )
