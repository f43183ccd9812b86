"""Each finished visit, stored in the gallery as a sighting."""

from collections.abc import Callable

from faceodds.client.client import Client
from faceodds.client.options import Scoring
from faceodds.errors import ForbiddenError
from faceodds.records import Role
from faceodds.video.events import Event, Sink
from faceodds.video.outbox import MOST_TRACKS_WAITING, Outbox


class Keeper(Sink):
    """It raises at once if the key may not add sightings, and not when the first visitor comes."""

    def __init__(self, client: Client, scoring: Scoring, say: Callable[[str], None]) -> None:
        is_open = client.galleries.get(client.gallery).identify_keys_add_sightings
        if not (is_open or client.keys.own().role.covers(Role.ENROLL)):
            raise ForbiddenError(
                "role_too_low",
                "Keeping visits needs an enroll key, or a gallery whose "
                "identify_keys_add_sightings is set.",
            )
        self._client, self._scoring = client, scoring
        self._outbox = Outbox(self._keep, say, MOST_TRACKS_WAITING)

    def send(self, event: Event) -> None:
        if event.is_final:
            self._outbox.put(event)

    def close(self) -> int:
        return self._outbox.close()

    def _keep(self, event: Event) -> None:
        """The deciding ask again, word for word, so that it is no further try for a stranger."""
        if event.ask:
            self._client.sightings.add_track(
                event.source,
                event.ask.crops,
                seen_at=event.seen_at,
                rate_share=event.ask.rate_share,
                **self._scoring,
            )
