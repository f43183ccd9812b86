"""Finding faces with YuNet: a scan gives hints, coarse to fine, and a close-up settles each."""

import math
import statistics
from dataclasses import replace
from functools import partial
from pathlib import Path

from faceodds.faces.alignment import roll_of, template_filling
from faceodds.faces.detectors.yunet.close_up import CloseUp, refine, turn_upright
from faceodds.faces.detectors.yunet.network import YuNet
from faceodds.faces.detectors.yunet.rows import LIKELY
from faceodds.faces.detectors.yunet.scan import LEAST_FACE, Scanner
from faceodds.faces.detectors.yunet.search import Search
from faceodds.faces.detectors.yunet.verifier import Verifier, load_verifier
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.face import Choice, Detection
from faceodds.faces.images.photo import Photo
from faceodds.faces.runtime.weights import read_weights

# The smallest face that a scan looks for: in pixels, and as a share of the photo's long side.
_USUAL_REACH, _FINEST_REACH = (36, 1 / 54), (22, 1 / 106)
# Nothing but a face scores the first, though it may be the wrong way up. Few faces score under
# the second.
_SURE, _LEAST_CONFIDENCE = 0.9, 0.75


class YuNetDetector:
    def __init__(self, yunet: YuNet, verifier: Verifier) -> None:
        # The close-up alone places the landmarks, so embeddings depend on nothing else here.
        self.fingerprint = f"{YUNET.sha256} two-view close-up"
        self.licences = {"YuNet": "MIT"}
        self._yunet, self._verifier = yunet, verifier

    def detect(self, photo: Photo, choose: Choice, min_face_size: int) -> list[Detection]:
        long_side = max(photo.width, photo.height)
        usual, finest = (max(px, share * long_side) for px, share in (_USUAL_REACH, _FINEST_REACH))
        # The last enlarges a thumbnail.
        reach = min(usual, max(min_face_size or usual, finest), long_side / 4)
        search = Search(partial(self._examine, photo), photo, choose, min_face_size)
        scanner = Scanner(self._yunet, photo)
        steps = scanner.steps_down_to(reach / LEAST_FACE)
        search.scan(scanner, steps)
        if not search.faces:
            search.look_at(replace(template_filling(photo.width, photo.height), confidence=LIKELY))
        # The faces found so far say whether a turned or a finer scan is worth making.
        if quarters := statistics.mode([*map(_quarters, search.faces), 0]):
            scanner = Scanner(self._yunet, photo, quarters)
            search.scan(scanner, steps)
        if (
            finest < reach
            and any(face.size < reach for face in search.faces)
            and search.wants(reach)
        ):
            finer = scanner.steps_down_to(finest / LEAST_FACE)
            search.scan(scanner, [step for step in finer if step < steps[-1]])
        return search.faces

    def refine(self, photo: Photo, guess: Detection) -> Detection | None:
        close_up = refine(self._yunet, photo, guess)
        return close_up.face if close_up and self._is_face(photo, close_up) else None

    def _examine(self, photo: Photo, guess: Detection) -> Detection | None:
        """The face at about this place, at whatever turn."""
        first = refine(self._yunet, photo, guess) if guess.confidence >= LIKELY else None
        if first and first.face.confidence >= _SURE and self._verifier(first) > 0:
            return first.face
        turned = turn_upright(self._yunet, photo, first.face if first else guess)
        first = first if first and self._is_face(photo, first) else None
        if first and not (turned and _stand_apart(first.face, turned)):
            return first.face
        second = refine(self._yunet, photo, turned) if turned else None
        faces = [one for one in (first, second) if one and self._is_face(photo, one)]
        return max(faces, key=self._verifier).face if faces else None

    def _is_face(self, photo: Photo, close_up: CloseUp) -> bool:
        face = close_up.face
        # The smaller a face, the more places there are for a look-alike of it. Past a third of the
        # photo, it soon becomes likelier that the photo is a crop of a face.
        prior = math.log(3 * face.size / min(photo.width, photo.height))
        odds = self._verifier(close_up) + max(prior, 3 * prior)
        return face.confidence >= (_LEAST_CONFIDENCE if odds > 0 else _SURE)


def _stand_apart(a: Detection, b: Detection) -> bool:
    """Whether their rolls differ by more than a close-up would put right."""
    return (
        abs(math.remainder(roll_of(a.landmarks) - roll_of(b.landmarks), math.tau)) > math.tau / 16
    )


def _quarters(face: Detection) -> int:
    return round(roll_of(face.landmarks) / (math.pi / 2)) % 4


def load_yunet(
    weights_dir: Path | None, threads: int = 1, *, full_precision: bool = False
) -> YuNetDetector:
    onnx = read_weights(YUNET, weights_dir)
    return YuNetDetector(YuNet(onnx, threads, full_precision=full_precision), load_verifier())
