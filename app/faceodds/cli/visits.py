"""The events of `faceodds watch`, on the terminal."""

import json
from collections import Counter

from faceodds.cli.text import REASONS, counted, say
from faceodds.video.events import Event, Sink


class Terminal(Sink):
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._counts: Counter[str] = Counter()

    @property
    def summary(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self._counts.items())
        return f"{counted(self._counts.total(), 'visit')}: {kinds}." if kinds else "Nobody came."

    def send(self, event: Event) -> None:
        if event.is_final:
            self._counts[event.event] += 1
        say(json.dumps(event.model_dump(mode="json")) if self._as_json else _for_reading(event))


def _for_reading(event: Event) -> str:
    when = f"{event.seen_at.astimezone():%F %T}" if event.seen_at else _clock(event.start)
    stay = f"for {event.end - event.start:.1f} s" if event.is_final else event.event
    if event.person:
        return f"{when}  {event.person}, {stay} (false-match rate {event.false_match_rate:.1e})"
    return f"{when}  (unknown), {stay}: {REASONS[event.reason or 'not_alike']}"


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
