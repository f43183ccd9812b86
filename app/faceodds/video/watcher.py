"""From a source to events: the loops that join the parts."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from faceodds.client.client import Client
from faceodds.client.options import Scoring
from faceodds.errors import FaceoddsError, TryAgainError
from faceodds.process.signals import until_stopped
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

    def watch(self, source: Source) -> int:
        """Until a recording's end, or an interrupt. Whoever is then in view is reported too.

        Gives how many visits were lost, since the service gave no answer about them.
        """
        video = open_video(source, self.say)
        if video.is_live:
            return self._watch_live(source, video)
        self._watch_recording(video)
        return 0

    def _watch_recording(self, video: Video) -> None:
        desk = Desk(self.client, self.scoring, self.name)

        def report(visits: list[Visit]) -> None:
            for visit in visits:
                self._answer(Inquiry(desk), Question.about(visit, is_final=True))

        try:
            for frame in recorded_frames(video):
                report(self._look(frame))
        finally:
            report(self.tracker.finish())

    def _watch_live(self, source: Source, video: Video) -> int:
        desk = Desk(self.client, self.scoring, self.name)
        inquiries: dict[Visit, Inquiry] = {}
        refusals: list[FaceoddsError] = []
        lost: list[int] = []

        def ask(item: tuple[Inquiry, Question]) -> None:
            try:
                self._answer(*item)
            except TryAgainError as error:
                if item[1].is_final:
                    raise
                self.say(error.detail)  # By the next try, "arrived" might no longer be true.
            except FaceoddsError as error:  # Such as a revoked key: no visit will fare better.
                refusals.append(error)
                if item[1].is_final:
                    raise

        def inquiry_about(visit: Visit) -> Inquiry:
            if visit not in inquiries:
                ago = timedelta(seconds=feed.now - visit.start)
                inquiries[visit] = Inquiry(desk, datetime.now(UTC) - ago)
            return inquiries[visit]

        def report(visits: list[Visit]) -> None:
            for visit in visits:
                questions.put((inquiry_about(visit), Question.about(visit, is_final=True)))
                del inquiries[visit]

        with ExitStack() as stack:
            questions = Outbox(ask, self.say, MOST_TRACKS_WAITING)
            stack.callback(lambda: lost.append(questions.close()))
            feed = LiveFeed(source, video, self.say, self._note_signal)
            stack.callback(feed.close)
            stack.callback(lambda: report(self.tracker.finish()))
            with until_stopped():
                self.say(f"Watching {self.name}. Press Ctrl-C to stop.")
                for frame in feed:
                    report(self._look(frame) if frame else self.tracker.update(feed.now, []))
                    for visit in self.tracker.visits:
                        inquiry = inquiry_about(visit)
                        if questions.is_idle and inquiry.is_due(visit):
                            questions.put((inquiry, Question.about(visit, is_final=False)))
                    questions.check()
                    if refusals:
                        raise refusals[0]
        return sum(lost)

    def _look(self, frame: Frame) -> list[Visit]:
        return self.tracker.update(frame.time, self.lookout.look(frame, self.tracker.expected))

    def _answer(self, inquiry: Inquiry, question: Question) -> None:
        if event := inquiry.answer(question):
            for sink in self.sinks:
                sink.send(event)

    def _note_signal(self, is_up: bool) -> None:
        for sink in self.sinks:
            sink.note_signal(is_up)
