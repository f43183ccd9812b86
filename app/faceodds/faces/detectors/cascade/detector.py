"""Finding faces without a network: the cascade proposes, and our regressors place and confirm."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from faceodds.faces.alignment import ALIGNED_SIDE, frame_of, roll_of, similarity, template_at
from faceodds.faces.detectors.cascade.landmarks import find_landmarks
from faceodds.faces.detectors.cascade.scan import CASCADE_NAME, Cascade, Pyramid, largest_face
from faceodds.faces.face import Choice, Detection
from faceodds.faces.images.photo import Photo
from faceodds.faces.runtime.linear_maps import DETECTOR_FILE, SHIPPED_FOLDER, Linear, read_maps
from faceodds.limits import MAX_FACES_PER_PHOTO

# A sure face settles which way is up. Only a sure face counts in a turned photo or beside
# another face, as a spurious one there would have a good portrait refused.
_HOPELESS, _LIKELY, _SURE = 0.01, 0.8, 0.98
_TURNS = (0, 90, 270, 180, 35, -35)
# Levels up to the first side are tried at every turn before finer ones; past the last, upright.
_TURNED_SIDES = (160, 420)
# Levels this small are cheap enough to scan three times, which finds faces that one scan misses.
_TILTS, _TILTED_SIDE = (0, 14, -14), 100
# The search goes this many times finer than the smallest face found.
_SIZE_RANGE = 4


class CascadeDetector:
    def __init__(self, maps: Mapping[str, Linear], fingerprint: str) -> None:
        self.fingerprint = f"{CASCADE_NAME} 1 {fingerprint}"
        self.licences = {
            "OpenCV's face cascade": "Intel License Agreement for OpenCV (BSD-style)",
            "builtin landmarks": "Apache-2.0",
        }
        self._maps = maps
        self._cascade = Cascade()

    def detect(self, photo: Photo, choose: Choice, min_face_size: int) -> list[Detection]:
        pyramid = Pyramid(photo)
        steps = [step for step in pyramid.steps if largest_face(step) >= min_face_size]
        sure: list[Detection] = []
        likely: list[Detection] = []
        for step, turn in _search_order(pyramid, steps):
            found = self._search(photo, self._guesses(pyramid, step, turn), sure)
            likely += found if turn == 0 else []
            if not sure:
                continue
            for finer in steps[steps.index(step) + 1 :]:
                if _is_done(sure, finer, choose):
                    break
                self._search(photo, self._guesses(pyramid, finer, turn), sure)
            break
        if not sure or choose == "central":
            self._search(photo, _portrait_guesses(photo), sure)
        return sure or sorted(likely, key=lambda face: -face.confidence)[:1]

    def refine(self, photo: Photo, guess: Detection) -> Detection | None:
        face = self._place(photo, guess)
        return face if face.confidence >= _LIKELY else None

    def _guesses(self, pyramid: Pyramid, step: float, turn: int) -> list[Detection]:
        tilts = _TILTS if pyramid.side(step) <= _TILTED_SIDE else (0,)
        return [
            guess for tilt in tilts for guess in pyramid.guesses(self._cascade, step, turn + tilt)
        ]

    def _search(
        self, photo: Photo, guesses: list[Detection], sure: list[Detection]
    ) -> list[Detection]:
        """Adds the new sure faces to `sure`, and returns those that are only likely."""
        likely: list[Detection] = []
        for guess in guesses:
            if _is_known(guess, sure):
                continue
            face = self.refine(photo, guess)
            if face and not _is_known(face, sure):
                (sure if face.confidence >= _SURE else likely).append(face)
        return likely

    def _place(self, photo: Photo, guess: Detection) -> Detection:
        landmarks, confidence = find_landmarks(self._maps, photo, guess.landmarks)
        # Again from a better start, so that the answer hardly depends on the cascade's box.
        for high_enough in (math.inf, _SURE):
            if _HOPELESS < confidence < high_enough:
                landmarks, confidence = find_landmarks(self._maps, photo, landmarks)
        face = template_at(frame_of(landmarks))
        if abs(math.sin(roll_of(landmarks))) > math.sqrt(0.5):
            face = replace(face, width=face.height, height=face.width)
        return replace(face, landmarks=landmarks, confidence=confidence)


def _search_order(pyramid: Pyramid, steps: list[float]) -> Iterator[tuple[float, int]]:
    """Cheap looks first: large faces at any turn, then smaller ones."""
    shortest = 0
    for longest in _TURNED_SIDES:
        band = [step for step in steps if shortest < pyramid.side(step) <= longest]
        yield from ((step, turn) for turn in _TURNS for step in band)
        shortest = longest
    yield from ((step, 0) for step in steps if pyramid.side(step) > shortest)


def _portrait_guesses(photo: Photo) -> list[Detection]:
    """Where a portrait has its face. The regressors cope with heads that the cascade misses."""
    centre = complex(photo.width, photo.height) / 2
    scales = (share * min(photo.width, photo.height) / ALIGNED_SIDE for share in (0.55, 0.75, 1))
    middle = ALIGNED_SIDE / 2 * (1 + 1j)
    return [template_at(similarity(scale, centre - scale * middle)) for scale in scales]


def _is_done(faces: list[Detection], step: float, choose: Choice) -> bool:
    reach = largest_face(step) * (1 if choose == "largest" else _SIZE_RANGE)
    return reach < min(face.size for face in faces) or len(faces) > MAX_FACES_PER_PHOTO


def _is_known(face: Detection, known: list[Detection]) -> bool:
    return any(
        math.hypot(face.x - other.x, face.y - other.y) < 0.4 * max(face.size, other.size)
        for other in known
    )


def load_cascade(folder: Path = SHIPPED_FOLDER) -> CascadeDetector:
    return CascadeDetector(*read_maps(folder / DETECTOR_FILE))
