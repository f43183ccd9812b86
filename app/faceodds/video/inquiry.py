"""Asking the service about one visit, however often, within one false-match rate.

Each ask spends a share of the rate, and the shares add up to 1 at most. By the union bound the
rate then holds for the visit, though the asks see much the same frames.
"""

from dataclasses import dataclass
from datetime import datetime

from faceodds.client.client import Client
from faceodds.client.options import Scoring
from faceodds.errors import InvalidInputError
from faceodds.results import TrackIdentification
from faceodds.video.events import Ask, Event, Kind
from faceodds.video.visit import Visit

# Somebody who has no name after this many seconds is reported as waiting.
_WAITING_SECONDS = 3
# A visit is asked about again once its frames weigh this many times as much.
_GROWTH = 1.6
_FIRST_ASK_GLIMPSES = 3


@dataclass(frozen=True)
class Question:
    """A visit as it stood, for another thread to ask about."""

    visit_id: str
    start: float
    end: float
    crops: list[bytes]
    is_final: bool

    @classmethod
    def about(cls, visit: Visit, *, is_final: bool) -> "Question":
        crops = [glimpse.crop for glimpse in visit.best]
        return cls(visit.id, visit.start, visit.end, crops, is_final)


@dataclass(frozen=True)
class Desk:
    """What all of a watch's inquiries share."""

    client: Client
    scoring: Scoring
    source: str


def early_share(asked: int) -> float:
    """1/8, 3/40, 1/20 and so on, which add up to a half. The last ask has the rest."""
    return 1.5 / ((asked + 3) * (asked + 4))


class Inquiry:
    """`is_due` belongs to the thread that tracks, and `answer` to the one that asks."""

    def __init__(self, desk: Desk, seen_at: datetime | None = None) -> None:
        self._desk, self._seen_at = desk, seen_at
        self._weight_asked, self._has_waited = 0.0, False
        self._asked, self._unspent = 0, 1.0
        self._reply: TrackIdentification | None = None
        self._latest = Ask([], 1.0)
        self._told: list[Kind] = []

    def is_due(self, visit: Visit) -> bool:
        """Whether to ask now, while the person is still there."""
        if self._is_named or visit.glimpses < _FIRST_ASK_GLIMPSES:
            return False
        weight, has_waited = visit.frames.weight, visit.end - visit.start >= _WAITING_SECONDS
        if weight < _GROWTH * self._weight_asked and has_waited == self._has_waited:
            return False
        self._weight_asked, self._has_waited = weight, has_waited
        return True

    def answer(self, question: Question) -> Event | None:
        """If the call fails, the same question may be put again."""
        if self._is_named:
            return self._confirm(question) if question.is_final else None
        self._ask(question)
        is_usable = self._reply and self._reply.reason != "poor_quality"
        if question.is_final:
            unnamed: Kind = "unknown" if is_usable else "unusable"
            return self._event("known" if self._is_named else unnamed, question)
        if self._is_named:
            return self._event("arrived", question)
        has_waited = question.end - question.start >= _WAITING_SECONDS
        if is_usable and has_waited and not self._told:
            return self._event("waiting", question)
        return None

    @property
    def _is_named(self) -> bool:
        return self._person_id is not None

    @property
    def _person_id(self) -> str | None:
        reply = self._reply
        return reply.match.person_id if reply and reply.match else None

    def _ask(self, question: Question) -> None:
        share = self._unspent if question.is_final else early_share(self._asked)
        crops = question.crops * 2 if len(question.crops) == 1 else question.crops
        self._put(Ask(crops, share))
        self._asked, self._unspent = self._asked + 1, self._unspent - share

    def _confirm(self, question: Question) -> Event:
        """The person may since have been erased or suspended. The same ask is no further try."""
        named = self._person_id
        self._put(self._latest)
        event = self._event("known", question)
        changes: dict[str, object] = {"crop": question.crops[0]}
        if self._person_id != named:
            changes |= {"event": "unknown", "reason": event.reason or "not_alike"}
            changes |= {"person": None, "person_id": None, "ask": None}
        return event.model_copy(update=changes)

    def _put(self, ask: Ask) -> None:
        try:
            reply = self._desk.client.identify_track(
                ask.crops, limit=1, rate_share=ask.rate_share, **self._desk.scoring
            )
        except InvalidInputError as error:
            if error.code != "no_face":
                raise
            reply = None
        self._reply, self._latest = reply, ask

    def _event(self, kind: Kind, question: Question) -> Event:
        self._told.append(kind)
        reply = self._reply
        match = reply.match if reply else None
        rate = reply.candidates[0].false_match_rate if reply and reply.candidates else None
        return Event(
            event=kind,
            person=match.person if match else None,
            start=round(question.start, 2),
            end=round(question.end, 2),
            source=self._desk.source,
            false_match_rate=None if rate is None else min(rate / self._latest.rate_share, 1),
            person_id=match.person_id if match else None,
            reason=reply.reason if reply else "poor_quality",
            visit_id=question.visit_id,
            first=len(self._told) == 1,
            seen_at=self._seen_at,
            crop=self._latest.crops[reply.best_frame if reply else 0],
            ask=self._latest if reply else None,
        )
