"""From a key's secret to its caller."""

from faceodds.access.caller import Caller
from faceodds.engine.service import Service
from faceodds.errors import UnauthorizedError
from faceodds.records import Role
from faceodds.settings import Settings
from faceodds.store.keys import Grant, digest_of

# The key in FACEODDS_API_KEY is never stored, so changing the variable withdraws it.
_CONFIGURED = Grant("configured", Role.ADMIN)


class Keyring:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service = service
        key = settings.api_key
        self._configured = digest_of(key.get_secret_value()) if key else None

    def recognise(self, secret: str) -> Caller | None:
        """As of the last catch-up, so it costs no query."""
        digest, grants = digest_of(secret), self._service.cache.grants
        grant = _CONFIGURED if digest == self._configured else grants.get(digest)
        return Caller(grant, self._service) if grant and not grant.has_expired else None

    def authenticate(self, secret: str) -> Caller:
        """Catches up first, so that a key or person just removed by another process is gone."""
        self._service.cache.catch_up()
        caller = self.recognise(secret)
        if caller is None:
            raise UnauthorizedError("invalid_key", "The API key is unknown, expired or revoked.")
        return caller
