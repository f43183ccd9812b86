"""The frames to look at: some of a recording's, or the newest of a live source's."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

from faceodds.errors import FaceoddsError, UnavailableError
from faceodds.video.decoding import LOOK_SECONDS, Frame, Video
from faceodds.video.source import Source

# A camera that has never answered is given up after this long. One that has is tried for ever.
FIRST_CONTACT_SECONDS = 15
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5
# Some streams come in bursts, so a few frames may wait, but not for long.
_MOST_WAITING, _STALE_SECONDS = 10, 0.5

Say = Callable[[str], None]


def open_video(source: Source, say: Say) -> Video:
    give_up_at, has_said = time.monotonic() + FIRST_CONTACT_SECONDS, False
    while True:
        try:
            return Video(source)
        except UnavailableError as error:
            if time.monotonic() >= give_up_at:
                raise
            if not has_said:
                say(f"{error.detail} Trying again for {FIRST_CONTACT_SECONDS} seconds.")
            has_said = True
        time.sleep(_FIRST_PAUSE)


def recorded_frames(video: Video) -> Iterator[Frame]:
    """The first frame of each look. A thread decodes ahead, since that is half of the work."""
    looks = (next(frames) for _, frames in groupby(video.frames(), lambda one: _look_at(one.time)))
    with video, ThreadPoolExecutor(1) as reader:

        def read() -> Future[Frame | None]:
            return reader.submit(lambda: next(looks, None))

        ahead = deque(read() for _ in range(_MOST_WAITING))
        while frame := ahead.popleft().result():
            ahead.append(read())
            yield frame


class LiveFeed:
    """A thread reads the source, and connects again when it is lost.

    Frames are timed by their arrival, in seconds from the start: cameras' clocks jump.
    """

    def __init__(
        self, source: Source, video: Video, say: Say, on_signal: Callable[[bool], None]
    ) -> None:
        self._source, self._say, self._on_signal = source, say, on_signal
        self._waiting: deque[Frame] = deque(maxlen=_MOST_WAITING)
        self._news = threading.Condition()
        self._closed = threading.Event()
        self._began = time.monotonic()
        self._trouble: str | None = None
        self._failure: Exception | None = None
        self._reader = threading.Thread(target=self._run, args=(video,), name="feed", daemon=True)
        on_signal(True)
        self._reader.start()

    @property
    def now(self) -> float:
        return time.monotonic() - self._began

    def __iter__(self) -> Iterator[Frame | None]:
        """While the source is away it gives None now and then, so that visits can end."""
        while self._failure is None:
            with self._news:
                self._news.wait_for(lambda: self._waiting, LOOK_SECONDS)
                while len(self._waiting) > 1 and self._waiting[0].time < self.now - _STALE_SECONDS:
                    self._waiting.popleft()
                frame = self._waiting.popleft() if self._waiting else None
            if frame or self._trouble:
                yield frame
        raise self._failure

    def close(self) -> None:
        self._closed.set()
        self._reader.join(1)  # A silent camera holds it for longer, to no harm.

    def _run(self, first: Video) -> None:
        video: Video | None = first
        pause = _FIRST_PAUSE
        while not self._closed.is_set():
            try:
                with video or Video(self._source) as connected:
                    self._read(connected)
                trouble = f"{self._source.name} has ended."
            except FaceoddsError as error:
                trouble = error.detail
            except Exception as error:
                self._failure = error
                return
            if self._closed.is_set():
                return
            video, pause = None, min(2 * pause, _LONGEST_PAUSE) if self._trouble else _FIRST_PAUSE
            self._note(trouble)
            self._closed.wait(pause)

    def _read(self, video: Video) -> None:
        last_own = last_arrival = None
        for frame in video.frames():
            if self._closed.is_set():
                return
            self._note(None)
            # By either clock: a burst arrives all at once, and MJPEG has no true times.
            own, now = _look_at(frame.time), self.now
            if last_arrival is None or own != last_own or now - last_arrival > LOOK_SECONDS:
                last_own, last_arrival = own, now
                with self._news:
                    self._waiting.append(replace(frame, time=now))
                    self._news.notify()

    def _note(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._say(f"{trouble} Reconnecting." if trouble else f"{self._source.name} is back.")
            self._trouble = trouble
            self._on_signal(trouble is None)


def _look_at(time: float) -> int:
    """Which look a moment belongs to. Rounding must not move a frame into the one before."""
    return int(time / LOOK_SECONDS + 1e-3)
