"""Asking the service about one visit, however often, within one false-match rate.

Each ask spends a share of the rate, and the shares add up to 1 at most. By the union bound the
rate then holds for the visit, though the asks see much the same frames.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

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
    """What all of a watch's inquiries share. `began` is None for a recording."""

    client: Client
    scoring: Scoring
    source: str
    began: datetime | None


def early_share(asked: int) -> float:
    """1/8, 3/40, 1/20 and so on, which add up to a half. The last ask has the rest."""
    return 1.5 / ((asked + 3) * (asked + 4))


class Inquiry:
    """`is_due` belongs to the thread that tracks, and `answer` to the one that asks."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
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
        """A name, once given, stands. If the call fails, the same question may be put again."""
        was_named = self._is_named
        if not was_named:
            self._ask(question)
        is_usable = self._reply and self._reply.reason != "poor_quality"
        if question.is_final:
            unnamed: Kind = "unknown" if is_usable else "unusable"
            return self._event("known" if self._is_named else unnamed, question)
        if self._is_named:
            return None if was_named else self._event("arrived", question)
        has_waited = question.end - question.start >= _WAITING_SECONDS
        if is_usable and has_waited and not self._told:
            return self._event("waiting", question)
        return None

    @property
    def _is_named(self) -> bool:
        return bool(self._reply and self._reply.match)

    def _ask(self, question: Question) -> None:
        share = self._unspent if question.is_final else early_share(self._asked)
        crops = question.crops * 2 if len(question.crops) == 1 else question.crops
        try:
            reply = self._desk.client.identify_track(
                crops, limit=1, rate_share=share, **self._desk.scoring
            )
        except InvalidInputError as error:
            if error.code != "no_face":
                raise
            reply = None
        self._asked, self._unspent = self._asked + 1, self._unspent - share
        self._reply, self._latest = reply, Ask(crops, share)

    def _event(self, kind: Kind, question: Question) -> Event:
        self._told.append(kind)
        reply, began = self._reply, self._desk.began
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
            seen_at=began + timedelta(seconds=question.start) if began else None,
            crop=self._latest.crops[reply.best_frame if reply else 0],
            ask=self._latest if reply else None,
        )
