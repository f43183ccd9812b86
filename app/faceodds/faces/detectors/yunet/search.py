"""Which hints get a look, in what order, and when to stop."""

import math
from collections.abc import Callable, Iterable

from faceodds.faces.detectors.yunet.close_up import SIZE_TOLERANCE
from faceodds.faces.detectors.yunet.scan import LEAST_FACE, Hint, Scanner
from faceodds.faces.face import Choice, Detection
from faceodds.faces.images.photo import Photo
from faceodds.faces.pipeline import box_in, rank
from faceodds.limits import MAX_FACES_PER_PHOTO

# A hint gets a look while fewer in a row have come to nothing than its promise times this.
_PATIENCE, _PATIENCE_BESIDE_A_FACE = 24, 8
# Below this size no face is usable, and a blur of a few pixels may pass for one.
_SMALLEST_FACE = 16


class Search:
    """The faces found so far in one photo. `examine` gives the face that a guess stands for."""

    def __init__(
        self,
        examine: Callable[[Detection], Detection | None],
        photo: Photo,
        choose: Choice,
        min_face_size: int,
    ) -> None:
        self.faces: list[Detection] = []
        self._examine, self._photo, self._choose = examine, photo, choose
        self._min_face_size = max(min_face_size, _SMALLEST_FACE)

    def scan(self, scanner: Scanner, steps: list[float]) -> None:
        """Likely hints are followed copy by copy, and the best of the faint ones at the end."""
        faint: list[Hint] = []
        for step in steps:
            hints = scanner.scan(step)
            self._follow(hint for hint in hints if hint.is_likely)
            faint += (hint for hint in hints if not hint.is_likely)
            # A turned face has to be twice as large to leave a hint.
            if not self.wants(2 * LEAST_FACE * step):
                break
        self._follow(faint)

    def look_at(self, guess: Detection) -> bool:
        """Whether it gave a new face, or a better box for one."""
        face = self._examine(guess)
        return face is not None and self._add(face)

    def _follow(self, hints: Iterable[Hint]) -> None:
        misses: list[Detection] = []
        for hint in sorted(hints, key=lambda hint: -hint.promise):
            if len(misses) >= hint.promise * (_PATIENCE_BESIDE_A_FACE if self.faces else _PATIENCE):
                return
            guess = hint.guess()
            if self._is_worth_a_look(guess) and not any(_repeats(guess, miss) for miss in misses):
                misses = [] if self.look_at(guess) else [*misses, guess]

    def wants(self, size: float) -> bool:
        """Whether one more face, of up to this size, could change the answer."""
        if self._choose == "all" or not self.faces:
            return len(self.faces) <= MAX_FACES_PER_PHOTO
        if self._choose == "largest":
            return size > self._best().size
        return self._off_centre(self._best()) > self._best().size / 4

    def _is_worth_a_look(self, guess: Detection) -> bool:
        largest = guess.size * SIZE_TOLERANCE
        if largest < self._min_face_size or not self.wants(largest):
            return False
        if self._choose == "central" and self.faces:
            nearest = self._off_centre(guess) - guess.size / 4
            if nearest > self._off_centre(self._best()):
                return False
        return not any(_are_one_face(guess, face, self._photo) for face in self.faces)

    def _add(self, face: Detection) -> bool:
        """Whether it was new or better. Of two unlike boxes on a face, the more confident stays."""
        rivals = [other for other in self.faces if _are_one_face(face, other, self._photo)]
        is_known = any(_repeats(face, r) or r.confidence >= face.confidence for r in rivals)
        if is_known or face.size < self._min_face_size:
            return False
        self.faces = [*(other for other in self.faces if other not in rivals), face]
        return True

    def _best(self) -> Detection:
        return rank(self.faces, self._photo, self._choose)[0]

    def _off_centre(self, face: Detection) -> float:
        return math.hypot(face.x - self._photo.width / 2, face.y - self._photo.height / 2)


def _repeats(guess: Detection, other: Detection) -> bool:
    """Whether it has about the same place and size. One thing often leaves several hints."""
    apart = math.hypot(guess.x - other.x, guess.y - other.y, guess.size - other.size)
    return apart < guess.size / 3


def _are_one_face(a: Detection, b: Detection, photo: Photo) -> bool:
    """Whether most of the smaller box lies in the larger, as a chin's or an ear's does.

    What lies outside the photo does not count.
    """
    if abs(a.x - b.x) >= (a.width + b.width) / 2 or abs(a.y - b.y) >= (a.height + b.height) / 2:
        return False
    one, other = box_in(photo, a), box_in(photo, b)
    across = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    down = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    return max(across, 0) * down > min(one.area, other.area) / 2
