"""What a live key may do, and which galleries it may open."""

from dataclasses import dataclass

from faceodds.access.gallery import OpenGallery
from faceodds.defaults import DEFAULT_GALLERY
from faceodds.engine.service import Service
from faceodds.errors import ForbiddenError, UnauthorizedError
from faceodds.records import Role
from faceodds.store.galleries import unknown_gallery
from faceodds.store.keys import Grant


@dataclass(frozen=True)
class Caller:
    grant: Grant
    _service: Service

    def require(self, role: Role, what: str = "This call") -> None:
        if not self.grant.role.covers(role):
            raise ForbiddenError(
                "role_too_low", f"{what} needs the {role} role; this key has {self.grant.role}."
            )

    def require_every_gallery(self, what: str = "This call") -> None:
        if self.grant.gallery_ids is not None:
            raise ForbiddenError(
                "gallery_not_allowed", f"{what} needs a key that is not tied to galleries."
            )

    def gallery(self, name: str) -> OpenGallery:
        allowed, cache = self.grant.gallery_ids, self._service.cache
        live = cache.galleries.get(name)
        # Checked first, so that a key cannot learn which other galleries exist.
        if allowed is not None and (live is None or live.id not in allowed):
            raise ForbiddenError("gallery_not_allowed", f"This key may not use {name!r}.")
        if live is None:
            raise unknown_gallery(name)
        return OpenGallery(**vars(live), _service=self._service, _key_id=self.grant.key_id)

    def own_gallery(self) -> OpenGallery:
        """For an API that names none: the one that the key is tied to, else the default one."""
        allowed, galleries = self.grant.gallery_ids, self._service.cache.galleries
        if allowed is None or galleries[DEFAULT_GALLERY].id in allowed:
            return self.gallery(DEFAULT_GALLERY)
        if len(allowed) > 1:
            raise ForbiddenError(
                "gallery_not_allowed",
                "This API has no way to choose among a key's several galleries.",
            )
        for gallery in galleries.values():
            if gallery.id in allowed:
                return self.gallery(gallery.name)
        raise UnauthorizedError("unknown_gallery", "This key's gallery has been deleted.")
