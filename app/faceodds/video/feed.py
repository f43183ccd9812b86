"""The frames to look at: five a second, or fewer if a live source leaves no time for them."""

import math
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
# Decoded frames are large. The rest of a burst waits in FFmpeg, still compressed.
_MOST_WAITING = 10
# Frames are dropped once looking has taken this much longer than they last.
_BEHIND_SECONDS = 0.5
# A source's clock that gains this much from one frame to the next has been set.
_JUMP_SECONDS = 10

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

    Frames are spaced by their own clock, since HLS gives seconds of them at once. Where that
    clock is missing, stands still, jumps or starts afresh, they are spaced by their arrival.
    """

    def __init__(
        self, source: Source, video: Video, say: Say, on_signal: Callable[[bool], None]
    ) -> None:
        self._source, self._say, self._on_signal = source, say, on_signal
        self._waiting: deque[Frame] = deque()
        self._news = threading.Condition()
        self._closed = threading.Event()
        self._newest = 0.0, time.monotonic()  # a frame's time, and when it arrived
        self._trouble: str | None = None
        self._failure: Exception | None = None
        self._reader = threading.Thread(target=self._run, args=(video,), name="feed", daemon=True)
        on_signal(True)
        self._reader.start()

    @property
    def now(self) -> float:
        """On the frames' clock."""
        newest, arrival = self._newest
        return newest + time.monotonic() - arrival

    def __iter__(self) -> Iterator[Frame | None]:
        """While the source is away it gives None now and then, so that visits can end."""
        behind = reached = 0.0
        while self._failure is None:
            with self._news:
                self._news.wait_for(lambda: self._waiting, LOOK_SECONDS)
                frame = self._waiting.popleft() if self._waiting else None
                self._news.notify_all()
            if frame:
                behind, reached = max(0, behind - (frame.time - reached)), frame.time
                if behind <= _BEHIND_SECONDS:
                    began = time.monotonic()
                    yield frame
                    behind += time.monotonic() - began
            elif self._trouble:
                yield None
        raise self._failure

    def close(self) -> None:
        self._closed.set()
        with self._news:
            self._news.notify_all()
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
        last_own, last_look = math.inf, None
        for frame in video.frames():
            if self._closed.is_set():
                return
            self._note(None)
            (newest, arrival), now = self._newest, time.monotonic()
            step, last_own = frame.time - last_own, frame.time
            if not (video.has_clock and 0 < step < now - arrival + _JUMP_SECONDS):
                step = now - arrival
            self._newest = newest + step, now
            if (look := _look_at(newest + step)) != last_look:
                last_look = look
                self._hand_on(replace(frame, time=newest + step))

    def _hand_on(self, frame: Frame) -> None:
        with self._news:
            self._news.wait_for(lambda: len(self._waiting) < _MOST_WAITING or self._closed.is_set())
            self._waiting.append(frame)
            self._news.notify_all()

    def _note(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._say(f"{trouble} Reconnecting." if trouble else f"{self._source.name} is back.")
            self._trouble = trouble
            self._on_signal(trouble is None)


def _look_at(time: float) -> int:
    """Which look a moment belongs to. Rounding must not move a frame into the one before."""
    return int(time / LOOK_SECONDS + 1e-3)
