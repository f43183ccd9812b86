"""Photo to faces to embeddings, for any detector and any encoder."""

import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np
from PIL import Image

from faceodds.errors import InvalidInputError, TooLargeError
from faceodds.faces.alignment import (
    ALIGNED_SIDE,
    TEMPLATE,
    fit_similarity,
    frame_of,
    pose_of,
    scale_of,
    similarity,
    template_at,
    template_filling,
)
from faceodds.faces.face import Box, Choice, Detection, Face, Floats, Points
from faceodds.faces.images.photo import Photo, open_photo
from faceodds.faces.quality import judge, measure_cues
from faceodds.limits import MAX_FACES_PER_PHOTO

Eyes = tuple[tuple[float, float], tuple[float, float]]

# Stored crops are the aligned face with this margin on each side, at any scale. Galleries
# depend on that, so it must never change.
_CROP_MARGIN = 40
_CROP_SPAN = ALIGNED_SIDE + 2 * _CROP_MARGIN
_LARGEST_CROP_SIDE = 256


class Part(Protocol):
    @property
    def fingerprint(self) -> str:
        """Any text that changes exactly when this part's results would."""

    @property
    def licences(self) -> Mapping[str, str]: ...


class Detector(Part, Protocol):
    def detect(self, photo: Photo, choose: Choice, min_face_size: int) -> list[Detection]:
        """The faces. It may skip those that `shortlist` would drop."""

    def refine(self, photo: Photo, guess: Detection) -> Detection | None:
        """The face at about this place, if there is one."""


class Encoder(Part, Protocol):
    @property
    def dimension(self) -> int: ...

    @property
    def spaces(self) -> Mapping[str, slice]: ...

    def encode_views(self, faces: Sequence[Face], mirrored: Sequence[bool]) -> Floats:
        """Embeddings (n, views, dimension) of one face or more. `mirrored` describes each view."""


class Pipeline:
    """Safe to call from many threads."""

    def __init__(
        self, name: str, detector: Detector, encoder: Encoder, arithmetic: str = "f32"
    ) -> None:
        # Photos are the unit of parallel work; OpenCV's own threads would fight them for cores.
        cv2.setNumThreads(1)
        self.name = name
        self.arithmetic = arithmetic  # It moves embeddings a little, under the same fingerprint.
        self.dimension = encoder.dimension
        self.spaces = encoder.spaces
        self.licences: Mapping[str, str] = {**detector.licences, **encoder.licences}
        parts = f"{detector.fingerprint}\n{encoder.fingerprint}".encode()
        self.fingerprint = f"{name}-{hashlib.sha256(parts).hexdigest()[:16]}"
        self._detector = detector
        self._encoder = encoder

    def find(
        self,
        photo: Photo,
        *,
        choose: Choice = "all",
        min_face_size: int = 0,
        eyes: Eyes | None = None,
        is_crop: bool = False,
    ) -> list[Face]:
        """Largest first. A face's size is the longer side of its box.

        Given `eyes` or `is_crop`, it is the one face that `locate` gives.
        """
        if eyes is not None or is_crop:
            return [self.locate(photo, eyes=eyes)]
        found = self._detector.detect(photo, choose, min_face_size)
        chosen = shortlist(found, photo, choose, min_face_size)
        if len(chosen) > MAX_FACES_PER_PHOTO:
            raise TooLargeError(
                "too_many_faces",
                f"The photo shows more than {MAX_FACES_PER_PHOTO} faces. "
                "Send a part of it, raise min_face_size, or choose one face.",
            )
        # The smallest needs the finest decoding, which then serves the rest.
        return [_describe(photo, detection) for detection in reversed(chosen)][::-1]

    def locate(self, photo: Photo, *, eyes: Eyes | None = None) -> Face:
        """The face with these eyes or, without them, the one that the photo is a crop of.

        If the detector sees no face there, the result has no confidence and is not usable.
        """
        if eyes is None:
            found = self.find(photo, choose="central")
            if found:
                return found[0]
            guess = template_filling(photo.width, photo.height)
            return _describe(photo, self._detector.refine(photo, guess) or guess)
        points = np.array(sorted(eyes), np.float64)
        inside = (points >= 0) & (points <= (photo.width, photo.height))
        if not inside.all() or np.linalg.norm(points[0] - points[1]) < 1:
            raise InvalidInputError("invalid_eyes", "The eyes must be two points in the photo.")
        # Two points do not say which way is up, and callers give them in either order.
        both_ways = (self._with_eyes(photo, pair) for pair in (points, points[::-1]))
        return _describe(photo, max(both_ways, key=lambda face: face.confidence))

    def _with_eyes(self, photo: Photo, eyes: Points) -> Detection:
        guess = template_at(fit_similarity(np.array(TEMPLATE[:2]), eyes))
        refined = self._detector.refine(photo, guess) or guess
        return replace(refined, landmarks=np.vstack([eyes, refined.landmarks[2:]]))

    def encode(self, faces: Sequence[Face], *, mirror: bool) -> Floats:
        """Raw embeddings (n, dimension); `mirror` averages in those of the mirrored face."""
        if not faces:
            return np.empty((0, self.dimension), np.float32)
        views = self._encoder.encode_views(faces, (False, True) if mirror else (False,))
        return np.asarray(views.mean(axis=1))

    def add_mirror(self, face: Face, plain: Floats) -> Floats:
        """What `encode` gives with `mirror`, from what it gave without."""
        mirrored: Floats = self._encoder.encode_views([face], (True,))[0, 0]
        return (plain + mirrored) / 2

    def encode_both_ways(self, face: Face) -> tuple[Floats, Floats]:
        """Without and with `mirror`, for the cost of the second."""
        (views,) = self._encoder.encode_views([face], (False, True))
        return views[0], views.mean(axis=0)

    def crop(self, face: Face) -> bytes:
        """A padded, upright JPEG of the face, with no metadata."""
        to_photo = frame_of(face.landmarks)
        # Never enlarged, so that a small face is still known to be small when it is re-encoded.
        side = max(1, min(round(_CROP_SPAN * scale_of(to_photo)), _LARGEST_CROP_SIDE))
        to_aligned = similarity(_CROP_SPAN / side, -_CROP_MARGIN * (1 + 1j))
        pixels = face.photo.view(to_photo @ np.vstack([to_aligned, (0, 0, 1)]), side, side)
        jpeg = io.BytesIO()
        Image.fromarray(pixels).save(jpeg, "JPEG", quality=90)
        return jpeg.getvalue()

    def find_in_crop(self, crop: bytes) -> Face | None:
        """The face that any pipeline's `crop` was made for, never a neighbour at its edge."""
        photo = open_photo(crop)
        scale = photo.width / _CROP_SPAN
        guess = template_at(similarity(scale, scale * _CROP_MARGIN * (1 + 1j)))
        found = self._detector.refine(photo, guess)
        return _describe(photo, found) if found else None


def shortlist(
    detections: Iterable[Detection], photo: Photo, choose: Choice, min_face_size: int
) -> list[Detection]:
    """The detections that the caller asked for, largest first."""
    ranked = rank((d for d in detections if d.size >= min_face_size), photo, choose)
    return ranked if choose == "all" else ranked[:1]


def rank(detections: Iterable[Detection], photo: Photo, choose: Choice) -> list[Detection]:
    if choose == "central":
        centre = complex(photo.width, photo.height) / 2
        return sorted(detections, key=lambda d: abs(complex(d.x, d.y) - centre))
    return sorted(detections, key=lambda d: -box_in(photo, d).area)


def _describe(photo: Photo, detection: Detection) -> Face:
    to_photo = frame_of(detection.landmarks)
    aligned = photo.view(to_photo, ALIGNED_SIDE, ALIGNED_SIDE)
    pose = pose_of(detection.landmarks)
    cues = measure_cues(photo, to_photo, aligned, pose, detection.confidence)
    return Face(
        box=box_in(photo, detection),
        confidence=detection.confidence,
        landmarks=detection.landmarks,
        pose=pose,
        quality=judge(cues),
        cues=np.array(cues, np.float32),
        aligned=aligned,
        photo=photo,
    )


def box_in(photo: Photo, detection: Detection) -> Box:
    x, width = _clip(detection.x, detection.width, photo.width)
    y, height = _clip(detection.y, detection.height, photo.height)
    return Box(x, y, width, height)


def _clip(centre: float, length: float, limit: int) -> tuple[int, int]:
    start = min(max(round(centre - length / 2), 0), limit - 1)
    return start, max(min(round(centre + length / 2), limit) - start, 1)
