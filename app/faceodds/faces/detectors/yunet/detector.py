"""Finding faces with YuNet: a scan proposes them, and a close-up confirms each."""

import cmath
import math
from collections.abc import Iterable
from pathlib import Path

from faceodds.faces.alignment import roll_of, similarity
from faceodds.faces.detectors.yunet.close_up import SIZE_TOLERANCE, refine, straighten
from faceodds.faces.detectors.yunet.network import LEAST_FACE, SCAN_SIDES, YuNet, to_detection
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.face import Choice, Detection
from faceodds.faces.images.photo import Photo
from faceodds.faces.pipeline import rank
from faceodds.faces.runtime.weights import read_weights
from faceodds.limits import MAX_FACES_PER_PHOTO

# The first scan looks for faces of this size.
_USUAL_LEAST_FACE = 44
# Past a video frame that would take too long, so larger photos are first shrunk to a fixed side.
_LARGE_PHOTO_SIDE = 2368
_LARGE_PHOTO_SCAN_SIDE = 896
_TILTED_SCAN_SIDE = 608
# A smaller photo is enlarged to this.
_LEAST_SCAN_SIDE = 96
# Lamps and blobs score up to 0.83, and so do some profiles.
# What takes up much of the photo is the more likely to be a face.
_CONFIRMED = 0.85
_CONFIRMED_SUBJECT = 0.8
# Search a picture with no face in enough ways, and something will look a little like one.
_LATE_PENALTY = 0.04
# In degrees, clockwise. A head tilts; a whole photo turns.
_TILTS = (40, -40)
_SLIGHT_LEAN = 4
_TURNS = (90, -90, 180)
_WRONG_WAYS_UP = tuple(range(45, 360, 45))


class YuNetDetector:
    def __init__(self, yunet: YuNet) -> None:
        self.fingerprint = f"{YUNET.sha256} two-view close-up"
        self.licences = {"YuNet": "MIT"}
        self._yunet = yunet

    def detect(self, photo: Photo, choose: Choice, min_face_size: int) -> list[Detection]:
        def search(side: int, degrees: int) -> list[Detection]:
            return self._confirm(photo, self._propose(photo, side, degrees), choose, min_face_size)

        long_side = max(photo.width, photo.height)
        is_large = long_side > _LARGE_PHOTO_SIDE
        usual = _LARGE_PHOTO_SCAN_SIDE if is_large else _scan_side(long_side, _USUAL_LEAST_FACE)
        finest = max(usual, _scan_side(long_side, max(min_face_size, LEAST_FACE)))
        attempts = [
            (finest if min_face_size else usual, 0),
            *((usual, degrees) for degrees in _TURNS),
            *((min(usual, _TILTED_SCAN_SIDE), degrees) for degrees in _TILTS),
            (finest, 0),
        ]
        # Each is tried, once, if those before it found nothing.
        for attempt, (side, degrees) in enumerate(dict.fromkeys(attempts)):
            if not (found := search(side, degrees)):
                continue
            clearest = max(found, key=_confidence)
            if (turned := straighten(self._yunet, photo, clearest, _WRONG_WAYS_UP)) is not clearest:
                degrees = 90 * round(roll_of(turned.landmarks) / (math.pi / 2))
                found = _distinct([turned, *search(side, degrees)])
            if attempt and not _is_confirmed(photo, turned, _LATE_PENALTY):
                continue
            # Where faces are barely large enough to be seen, there are likely to be more.
            barely_seen = SIZE_TOLERANCE * LEAST_FACE * long_side / side
            if side < finest and min(face.size for face in found) < barely_seen:
                found = _distinct(found + search(finest, degrees))
            return found
        return []

    def refine(self, photo: Photo, guess: Detection) -> Detection | None:
        (face,) = refine(self._yunet, photo, [guess])
        return face if _is_confirmed(photo, face) else None

    def _propose(self, photo: Photo, side: int, degrees: int) -> list[Detection]:
        """Scan the photo, shrunk to `side`, for faces that are turned by about this much."""
        turn = cmath.rect(1, math.radians(degrees))
        cos, sin = abs(turn.real), abs(turn.imag)
        spans = (cos * photo.width + sin * photo.height, sin * photo.width + cos * photo.height)
        step = max(spans) / min(side, max(*spans, _LEAST_SCAN_SIDE))
        width, height = (max(1, round(span / step)) for span in spans)
        turn *= step
        shift = complex(photo.width - 1, photo.height - 1) - turn * complex(width - 1, height - 1)
        to_photo = similarity(turn, shift / 2)
        rows = self._yunet.scan(photo.view(to_photo, width, height))
        return [to_detection(row, to_photo) for row in rows]

    def _confirm(
        self, photo: Photo, guesses: list[Detection], choose: Choice, min_face_size: int
    ) -> list[Detection]:
        """Look closely, in the caller's order of choice, at no more guesses than it takes."""
        waiting = rank(
            (g for g in guesses if g.size * SIZE_TOLERANCE >= min_face_size), photo, choose
        )
        enough = MAX_FACES_PER_PHOTO + 1 if choose == "all" else 1
        found: list[Detection] = []
        while waiting and len(found) < enough:
            count = enough
            if choose == "largest":  # A guess's size is too rough to settle a near tie.
                count = sum(guess.size * SIZE_TOLERANCE >= waiting[0].size for guess in waiting)
            for seen in refine(self._yunet, photo, waiting[:count]):
                # A head that leans at all may lean much further than it seems to.
                lean = math.remainder(math.degrees(roll_of(seen.landmarks)), 90)
                further = [tilt for tilt in _TILTS if tilt * lean > 0 and abs(lean) > _SLIGHT_LEAN]
                face = straighten(self._yunet, photo, seen, further)
                if _is_confirmed(photo, face) and face.size >= min_face_size:
                    found.append(face)
            found = _distinct(found)
            del waiting[:count]
        return found


def _is_confirmed(photo: Photo, face: Detection, penalty: float = 0) -> bool:
    is_subject = face.size >= min(photo.width, photo.height) / 3
    return face.confidence - penalty >= (_CONFIRMED_SUBJECT if is_subject else _CONFIRMED)


def _scan_side(long_side: int, face_size: int) -> int:
    """The least to which a photo can be shrunk with faces of this size still seen."""
    needed = long_side * LEAST_FACE / face_size
    return next((side for side in SCAN_SIDES if side >= needed), SCAN_SIDES[-1])


def _distinct(detections: Iterable[Detection]) -> list[Detection]:
    """Several guesses may have led to one face; the most confident stands for it."""
    kept: list[Detection] = []
    for one in sorted(detections, key=_confidence, reverse=True):
        if all(math.hypot(one.x - k.x, one.y - k.y) > 0.3 * max(one.size, k.size) for k in kept):
            kept.append(one)
    return kept


def _confidence(detection: Detection) -> float:
    return detection.confidence


def load_yunet(
    weights_dir: Path | None, threads: int = 1, *, full_precision: bool = False
) -> YuNetDetector:
    onnx = read_weights(YUNET, weights_dir)
    return YuNetDetector(YuNet(onnx, threads, full_precision=full_precision))
