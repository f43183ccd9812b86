"""From a source to events: the loops that join the parts."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from faceodds.client.client import Client
from faceodds.client.options import Scoring
from faceodds.errors import FaceoddsError, TryAgainError
from faceodds.video.decoding import Frame, Video
from faceodds.video.events import Sink
from faceodds.video.feed import LiveFeed, open_video, recorded_frames
from faceodds.video.inquiry import Desk, Inquiry, Question
from faceodds.video.lookout import Lookout
from faceodds.video.outbox import MOST_TRACKS_WAITING, Outbox
from faceodds.video.source import Source
from faceodds.video.tracker import Tracker
from faceodds.video.visit import Visit


@dataclass(frozen=True)
class Watcher:
    """`name` is the events' `source`. `say` is told of trouble that does not end the watch."""

    client: Client
    scoring: Scoring
    lookout: Lookout
    tracker: Tracker
    sinks: Sequence[Sink]
    name: str
    say: Callable[[str], None]

    def watch(self, source: Source) -> None:
        """Until a recording's end, or an interrupt. Whoever is then in view is reported too."""
        video = open_video(source, self.say)
        if video.is_live:
            self._watch_live(source, video)
        else:
            self._watch_recording(video)

    def _watch_recording(self, video: Video) -> None:
        desk = Desk(self.client, self.scoring, self.name, None)

        def report(visits: list[Visit]) -> None:
            for visit in visits:
                self._answer(Inquiry(desk), Question.about(visit, is_final=True))

        try:
            for frame in recorded_frames(video):
                report(self._look(frame))
        finally:
            report(self.tracker.finish())

    def _watch_live(self, source: Source, video: Video) -> None:
        desk = Desk(self.client, self.scoring, self.name, datetime.now(UTC))
        inquiries: dict[Visit, Inquiry] = {}
        refusals: list[FaceoddsError] = []

        def ask(item: tuple[Inquiry, Question]) -> None:
            try:
                self._answer(*item)
            except TryAgainError as error:
                if item[1].is_final:
                    raise
                self.say(error.detail)  # By the next try, "arrived" might no longer be true.
            except FaceoddsError as error:  # Such as a revoked key: no visit will fare better.
                refusals.append(error)

        def report(visits: list[Visit]) -> None:
            for visit in visits:
                inquiry = inquiries.pop(visit, None) or Inquiry(desk)
                questions.put((inquiry, Question.about(visit, is_final=True)))

        self.say(f"Watching {self.name}. Press Ctrl-C to stop.")
        with (
            closing(Outbox(ask, self.say, MOST_TRACKS_WAITING)) as questions,
            closing(LiveFeed(source, video, self.say, self._note_signal)) as feed,
        ):
            try:
                for frame in feed:
                    report(self._look(frame) if frame else self.tracker.update(feed.now, []))
                    for visit in self.tracker.visits:
                        inquiry = inquiries.setdefault(visit, Inquiry(desk))
                        if questions.is_idle and inquiry.is_due(visit):
                            questions.put((inquiry, Question.about(visit, is_final=False)))
                    questions.check()
                    if refusals:
                        raise refusals[0]
            finally:
                report(self.tracker.finish())

    def _look(self, frame: Frame) -> list[Visit]:
        return self.tracker.update(frame.time, self.lookout.look(frame, self.tracker.expected))

    def _answer(self, inquiry: Inquiry, question: Question) -> None:
        if event := inquiry.answer(question):
            for sink in self.sinks:
                sink.send(event)

    def _note_signal(self, is_up: bool) -> None:
        for sink in self.sinks:
            sink.note_signal(is_up)
