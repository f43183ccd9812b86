"""What `watch` reports, and where to."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import Field

from faceodds.records import Record
from faceodds.results import Reason

Kind = Literal["arrived", "waiting", "known", "unknown", "unusable"]


class Ask(NamedTuple):
    """What the service was sent about a visit."""

    crops: list[bytes]
    rate_share: float


class Event(Record):
    event: Kind
    """Each visit ends in one of `known`, `unknown` and `unusable`. Before that, a live source may
    give `arrived` once the person is named, and `waiting` if that takes long."""
    person: str | None
    start: float
    end: float
    """Seconds into the file, or the stream since the watch began. `end` is the last sight."""
    source: str
    false_match_rate: float | None
    """Of the nearest person, for the visit as a whole."""
    person_id: str | None
    reason: Reason | None
    visit_id: str
    first: bool
    """No earlier event has told of this visit."""
    seen_at: datetime | None
    """When a live visit began."""
    crop: bytes = Field(exclude=True, repr=False)
    """The best frame's face, as JPEG."""
    ask: Ask | None = Field(default=None, exclude=True, repr=False)
    """The one that decided. None if nothing may be kept: no face, or a name taken back."""

    @property
    def is_final(self) -> bool:
        return self.event not in ("arrived", "waiting")


class Sink(ABC):
    """Somewhere that events go. No call but `close` may wait for the network."""

    @abstractmethod
    def send(self, event: Event) -> None: ...

    def note_signal(self, is_up: bool) -> None:  # noqa: B027
        """The live source has come or gone."""

    def close(self) -> int:
        """Gives how many events it could not deliver."""
        return 0
