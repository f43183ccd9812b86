"""One connection to a source, or one reading of a file. FFmpeg's errors become ours here."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import Self, cast

import av
import cv2
from av.format import Flags
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from faceodds.errors import InvalidInputError, UnavailableError
from faceodds.faces.face import Pixels
from faceodds.video.source import Source

# Frames that lie closer than this in time show little that is new.
LOOK_SECONDS = 0.2

# HLS is silent for as long as a segment lasts, and would repeat itself if connected again.
_SILENCE_SECONDS, _HLS_SILENCE_SECONDS = 10, 30
_PIXELS_FOR_ONE_THREAD = 1920 * 1088
# A file may end before its header says by the lesser of these.
_TOLERATED_SECONDS, _TOLERATED_SHARE = 0.5, 0.03
# FFmpeg would draw a text file as a video.
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")
_REFUSALS = (
    av.HTTPUnauthorizedError,
    av.HTTPForbiddenError,
    av.HTTPNotFoundError,
    av.HTTPBadRequestError,
    av.InvalidDataError,
)


@dataclass(frozen=True, eq=False)
class Frame:
    """`time` is in seconds. Colours are worked out only if somebody asks for them."""

    time: float
    _picture: av.VideoFrame
    _painter: "_Painter"

    @cached_property
    def grey(self) -> Pixels:
        return self._painter.paint(self._picture, "gray")

    @cached_property
    def pixels(self) -> Pixels:
        return self._painter.paint(self._picture, "rgb24")


class _Painter:
    """Gives pictures as a player shows them: upright, and with square pixels."""

    def __init__(self, stream: VideoStream) -> None:
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatters = {"gray": VideoReformatter(), "rgb24": VideoReformatter()}

    def paint(self, picture: av.VideoFrame, format: str) -> Pixels:
        width = round(picture.width * self._aspect)
        painted = self._reformatters[format].reformat(picture, width, format=format, threads=1)
        pixels = painted.to_ndarray()
        turns = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
        quarters = round(picture.rotation / 90) % 4
        return cast(Pixels, cv2.rotate(pixels, turns[quarters - 1]) if quarters else pixels)


class Video:
    """Raises UnavailableError where trying again may help, and otherwise InvalidInputError."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._patience = _HLS_SILENCE_SECONDS if ".m3u8" in source.address else _SILENCE_SECONDS
        timeout = None if source.kind == "file" else self._patience
        try:
            self._container = av.open(
                source.address,
                "r",
                source.format,
                container_options=dict(source.options),
                timeout=timeout,
                metadata_errors="ignore",
            )
        except (av.FFmpegError, ValueError) as error:
            raise self._cannot_open(error) from None  # Its message quotes the address.
        streams = list(filter(_is_moving_picture, self._container.streams.video))
        if not streams:
            self._container.close()
            raise InvalidInputError("no_picture", f"{source.name} has no picture to watch.")
        self._stream = streams[0]
        has_end = self._container.duration and self._container.size
        self.is_live = source.kind == "camera" or (source.kind == "stream" and not has_end)
        # For MJPEG and the like, FFmpeg makes up 25 frames a second.
        self.has_clock = not self._container.format.flags & cast(int, Flags.no_timestamps.value)
        self._reached = 0.0  # by any stream's packets, in seconds from the start
        self._packets = 0
        self._damaged_at: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._container.close()

    def frames(self) -> Iterator[Frame]:
        """In the source's own time. Damage is passed over, and for a recording raised last."""
        decoder, painter = self._stream.codec_context, _Painter(self._stream)
        rate = float(self._stream.average_rate or self._stream.guessed_rate or 25)
        if rate * LOOK_SECONDS >= 4:
            decoder.skip_frame = "NONREF"  # Enough are left, and no other frame needs these.
        # Threads cost a sixth more work, and hold a live picture back by a few frames.
        keeps_up_alone = self.is_live and decoder.width * decoder.height <= _PIXELS_FOR_ONE_THREAD
        decoder.thread_type = "NONE" if keeps_up_alone else "AUTO"
        start = origin = (self._container.start_time or 0) / av.time_base
        time, count = 0.0, 0
        for picture in self._pictures(start):
            # A bare stream of H.264 has no times, and those of joined recordings start afresh.
            if picture.pts is None:
                time = self._packets / float(self._stream.guessed_rate or rate)
            else:
                if picture.time - origin < time - 1:
                    origin = picture.time - time
                time = max(time, picture.time - origin)
            count += 1
            yield Frame(time, picture, painter)
        if not self.is_live:
            self._check_whole(count, rate, start)

    def _pictures(self, start: float) -> Iterator[av.VideoFrame]:
        has_begun = False  # A recording may begin between two key frames.
        last, awaited_since = None, monotonic()
        try:
            for packet in self._container.demux():
                # FFmpeg's own timeout is content with sound, or with packets that show nothing.
                if self.is_live and monotonic() - awaited_since > self._patience:
                    cause = f"The picture of {self._source.name} has stopped."
                    raise UnavailableError("source_away", cause)
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached = max(self._reached, end - start)
                if packet.stream.index != self._stream.index:
                    continue
                self._packets += 1
                try:
                    pictures = self._stream.decode(packet)
                    is_damaged = packet.is_corrupt or any(one.is_corrupt for one in pictures)
                except av.FFmpegError:
                    pictures, is_damaged = [], True
                if is_damaged and has_begun and self._damaged_at is None:
                    self._damaged_at = self._reached
                has_begun = has_begun or bool(pictures)
                last = packet if packet.size else last
                yield from pictures
                awaited_since = monotonic() if pictures else awaited_since
            # A GIF states no length, but ends in a mark.
            if last and self._container.format.name == "gif" and not bytes(last).endswith(b";"):
                raise self._cut_short()
        except av.FFmpegError as error:
            if self.is_live:
                raise self._cannot_open(error) from None
            raise self._cut_short() from None

    def _check_whole(self, pictures: int, rate: float, start: float) -> None:
        name = self._source.name
        declared = max((self._container.duration or 0) / av.time_base, self._stream.frames / rate)
        slack = 1 / rate + min(_TOLERATED_SECONDS, _TOLERATED_SHARE * declared)
        # Some formats count their duration from 0, and others from their first packet.
        if self._reached and self._reached + max(start, 0) < declared - slack:
            raise self._cut_short()
        if not pictures:
            raise InvalidInputError("no_picture", f"{name} has no picture that can be decoded.")
        if self._damaged_at is not None:
            cause = f"{name} is cut short or damaged at {self._damaged_at:.1f} s."
            raise InvalidInputError("damaged_video", f"{cause} The rest was watched.")
        if pictures == 1:
            cause = f"{name} is no video: it has one picture. Give photos to `faceodds identify`."
            raise InvalidInputError("not_a_video", cause)

    def _cut_short(self) -> InvalidInputError:
        cause = f"{self._source.name} is cut short: it can be read up to {self._reached:.1f} s."
        return InvalidInputError("damaged_video", cause)

    def _cannot_open(self, error: Exception) -> InvalidInputError | UnavailableError:
        source = self._source
        reason = "it does not answer" if isinstance(error, av.ExitError) else _reason(error)
        cause = f"Cannot read {source.name}: {reason}."
        if source.kind == "file" and not isinstance(error, OSError):
            cause = f"{source.name} is no video, or is cut short before its index was written."
            return InvalidInputError("not_a_video", cause)
        if isinstance(error, av.HTTPUnauthorizedError):
            cause += " Check the password."
        if source.is_verified and getattr(error, "errno", None) == errno.EIO:
            cause += " If its certificate is its own, set SSL_CERT_FILE, or give --insecure."
        if source.kind != "stream" or isinstance(error, _REFUSALS):
            return InvalidInputError("unreadable_source", cause)
        return UnavailableError("source_away", cause)


def _is_moving_picture(stream: VideoStream) -> bool:
    decoder = stream.codec_context
    is_cover = stream.disposition & Disposition.attached_pic
    return bool(decoder) and decoder.name not in _TEXT_CODECS and not is_cover


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or "this FFmpeg cannot open such a source"
