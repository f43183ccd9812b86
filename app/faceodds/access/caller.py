"""Who is calling, and what their key lets them reach."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.service import Service
from faceodds.errors import ForbiddenError, StorageFullError, UnauthorizedError, UnavailableError
from faceodds.records import Role
from faceodds.store.galleries import read_gallery
from faceodds.store.keys import Grant
from faceodds.store.paging import AnyRow
from faceodds.store.write import Write

logger = logging.getLogger(__name__)

Decision = tuple[str | None, str | None, bool]  # person id, face id, whether they matched


@dataclass(frozen=True)
class Caller:
    service: Service
    grant: Grant

    def require(self, role: Role, what: str = "This call") -> None:
        if not self.grant.role.covers(role):
            raise ForbiddenError(
                "role_too_low", f"{what} needs the {role} role; this key has {self.grant.role}."
            )

    def require_every_gallery(self) -> None:
        if self.grant.gallery_ids is not None:
            raise ForbiddenError(
                "gallery_not_allowed", "This call needs a key that is not tied to galleries."
            )

    def gallery(self, name: str) -> LiveGallery:
        allowed, cache = self.grant.gallery_ids, self.service.cache
        # Checked first, so that a key cannot learn which other galleries exist.
        if allowed is not None and getattr(cache.galleries.get(name), "id", None) not in allowed:
            raise ForbiddenError("gallery_not_allowed", f"This key may not use {name!r}.")
        return cache.gallery(name)

    @contextmanager
    def write(self) -> Iterator[Write]:
        service = self.service
        with service.metrics.timing("store"), service.database.write(self.grant.key_id) as write:
            yield write
        if write.erases:
            # Wipe the index now, not at the next search. The write stands either way.
            with suppress(UnavailableError):
                service.cache.catch_up()

    @contextmanager
    def write_to(self, gallery: str) -> Iterator[tuple[Write, AnyRow]]:
        """A transaction, and the gallery's row as it stands within it."""
        gallery_id = self.gallery(gallery).id
        with self.write() as write:
            yield write, read_gallery(write.connection, gallery_id)

    def record_decisions(
        self, gallery: LiveGallery, action: str, decisions: Sequence[Decision]
    ) -> None:
        for _, _, matched in decisions:
            self.service.metrics.decided(action, matched=matched)
        if not (gallery.audit_decisions and decisions):
            return
        try:
            with self.write() as write:
                for person_id, face_id, matched in decisions:
                    outcome = "match" if matched else "no_match"
                    write.audit(action, gallery.name, person_id, face_id, detail=outcome)
        except StorageFullError:
            logger.error("The disk is full, so a decision is missing from the audit log.")


def open_caller(service: Service, digest: str) -> Caller:
    """Catches up first, so that a key or person just removed by another process is gone here."""
    service.cache.catch_up()
    grant = service.grant_for(digest)
    if grant is None:
        raise UnauthorizedError("invalid_key", "The API key is unknown or has been revoked.")
    return Caller(service, grant)
