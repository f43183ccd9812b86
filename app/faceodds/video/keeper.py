"""Each finished visit's best frame, stored in the gallery as a sighting."""

from collections.abc import Callable

from faceodds.client.client import Client
from faceodds.errors import ForbiddenError
from faceodds.records import Role
from faceodds.video.events import Event, Sink
from faceodds.video.outbox import Outbox


class Keeper(Sink):
    """It raises at once if the key may not add sightings, and not when the first visitor comes."""

    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        is_open = client.galleries.get(client.gallery).identify_keys_add_sightings
        if not (is_open or client.keys.own().role.covers(Role.ENROLL)):
            raise ForbiddenError(
                "role_too_low",
                "Keeping visits needs an enroll key, or a gallery whose "
                "identify_keys_add_sightings is set.",
            )
        self._client = client
        self._outbox = Outbox(self._keep, say)

    def send(self, event: Event) -> None:
        if event.is_final:
            self._outbox.put(event)

    def close(self) -> int:
        return self._outbox.close()

    def _keep(self, event: Event) -> None:
        self._client.sightings.add(event.source, event.crop, seen_at=event.seen_at, face="central")
