"""The faces in a frame, at little cost: known ones are followed, and only change is searched."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2

from faceodds.faces.face import Box, Choice, Face, Floats, Pixels, Quality
from faceodds.faces.images.photo import open_photo
from faceodds.faces.pipeline import Pipeline
from faceodds.video.boxes import Region, Spot, clipped
from faceodds.video.decoding import Frame
from faceodds.video.motion import Motion

# Between searches of what has changed, and of the whole picture in case a change went unnoticed.
_SEARCH_SECONDS, _SWEEP_SECONDS = 0.35, 10
# A search sees at most this many pixels, and faces down to this size among them.
_SEARCH_PIXELS, _SMALLEST_FACE = 1280 * 720, 24
# In sizes of the face: how far around it is looked for, and how much around it is sent.
_FOLLOW_SPAN, _CROP_SPAN = 3, 2
# More pixels than these to a face tell the encoder nothing more.
_FULL_FACE_SIZE = 128
_SAME_FACE_DISTANCE = 0.4


@dataclass(frozen=True, eq=False)
class Glimpse:
    """One face in one frame. The embedding serves only to tell the people in view apart."""

    time: float
    spot: Spot
    quality: Quality
    embedding: Floats = field(repr=False)
    cues: Floats = field(repr=False)
    crop: bytes = field(repr=False)


class Lookout:
    def __init__(self, pipeline: Pipeline, region: Region, min_face_size: int) -> None:
        self._pipeline, self._region, self._min_face_size = pipeline, region, min_face_size
        self._motion = Motion()
        self._searched_at = self._swept_at = -math.inf

    def look(self, frame: Frame, expected: Sequence[Spot]) -> list[Glimpse]:
        """`expected` is where faces should be. While one is not, any change is searched."""
        grey, time = self._region.of(frame.grey), frame.time
        changed = self._motion.changed(grey, time)
        is_due = abs(time - self._searched_at) >= _SEARCH_SECONDS
        if is_due and abs(time - self._swept_at) >= _SWEEP_SECONDS:
            changed, self._swept_at = Box(0, 0, *grey.shape[::-1]), time
        if not expected and not (changed and is_due):
            return []
        pixels = self._region.of(frame.pixels)
        seen: list[Glimpse] = []
        self._follow(pixels, time, expected, seen)
        if changed and (is_due or len(seen) < len(expected)):
            self._searched_at = time
            self._follow(pixels, time, self._search(pixels, changed), seen)
        return seen

    def _search(self, pixels: Pixels, box: Box) -> Iterator[Spot]:
        box = clipped(box, pixels)
        scale = min(1, math.sqrt(_SEARCH_PIXELS / box.area))
        return (spot for spot, _ in self._find(pixels, box, scale, "all", _SMALLEST_FACE))

    def _follow(
        self, pixels: Pixels, time: float, spots: Iterable[Spot], seen: list[Glimpse]
    ) -> None:
        """Adds the face nearest to each spot, unless it has been seen."""

        def is_new(spot: Spot) -> bool:
            return all(spot.distance_to(other.spot) > _SAME_FACE_DISTANCE for other in seen)

        for near in filter(is_new, spots):
            box = clipped(near.square(_FOLLOW_SPAN), pixels)
            for spot, face in self._find(pixels, box, _scale_for(near), "central", 0):
                if is_new(spot) and spot.size >= self._min_face_size:
                    (embedding,) = self._pipeline.encode([face], mirror=False)
                    crop = _crop(pixels, spot)
                    seen.append(Glimpse(time, spot, face.quality, embedding, face.cues, crop))

    def _find(
        self, pixels: Pixels, box: Box, scale: float, choose: Choice, min_face_size: int
    ) -> Iterator[tuple[Spot, Face]]:
        if min(box.width, box.height) * scale < _SMALLEST_FACE:
            return
        part = _cut(pixels, box, scale)
        photo = open_photo(b"P6 %d %d 255 " % part.shape[1::-1] + part.tobytes())
        for face in self._pipeline.find(photo, choose=choose, min_face_size=min_face_size):
            x, y, width, height = (length / scale for length in face.box)
            centre = complex(box.x + x + width / 2, box.y + y + height / 2)
            yield Spot(centre, max(width, height)), face


def _scale_for(spot: Spot) -> float:
    return min(1, _FULL_FACE_SIZE / spot.size)


def _cut(pixels: Pixels, box: Box, scale: float) -> Pixels:
    part = pixels[box.y : box.y + box.height, box.x : box.x + box.width]
    if scale == 1:
        return part
    # Averaging areas is slow, and is needed only where interpolation would skip pixels.
    method = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return cv2.resize(part, None, fx=scale, fy=scale, interpolation=method).view(pixels.dtype)


def _crop(pixels: Pixels, spot: Spot) -> bytes:
    """A JPEG with the face in its middle."""
    part = _cut(pixels, clipped(spot.square(_CROP_SPAN), pixels), _scale_for(spot))
    _, jpeg = cv2.imencode(".jpg", part[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 95))
    return jpeg.tobytes()
