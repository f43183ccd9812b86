"""The photos of the detection benchmark, each with the landmarks of the faces that it holds."""

import itertools
import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.face_sets import first_two, lfw_half
from faceodds.faces.images.photo import open_photo
from tests.support.photos import encoded, opened
from tests.support.scenes import COVERS, around, covered, place, small_faded_scan, stated_reach

FRAME = (1920, 1080)


class Scene(NamedTuple):
    """`faces` is None where one face is there, at a place that is not known."""

    photo: bytes
    faces: list[np.ndarray] | None
    # The last face, upright and alone, if it is to be recognised as well as found.
    portrait: bytes | None = None


class Scenes:
    """Made of people whom no constant was chosen on or, with `fitting`, of the others."""

    def __init__(self, data, pipeline, count, *, fitting=False):
        self._data, self._count, self._fitting = data, count, fitting
        self._rng = np.random.default_rng(0)
        self._backgrounds = sorted((data / "no-faces").iterdir())[not fitting :: 2]
        lfw = [photo.path for photo in first_two(lfw_half(data, int(not fitting)))[::2]]
        fgnet = [p for p in sorted(data.glob("fgnet/*/*")) if (p.parent.name <= "045") == fitting]
        paths = [path for some in (lfw, fgnet) for path in self._rng.choice(some, count, False)]
        self._people = []
        for path in self._rng.permutation(paths):
            whole = opened(path)
            if faces := pipeline.find(open_photo(path.read_bytes()), choose="central"):
                portrait = around(whole, faces[0], 1.6)
                if len(faces := pipeline.find(open_photo(_jpeg(portrait)))) == 1:
                    self._people.append((portrait, faces[0]))
        self._next_person = partial(next, itertools.cycle(self._people))

    def by_name(self):
        """Each kind of photo, as a function that gives the photos."""
        sizes = [(320, 240), (800, 800), FRAME, (3000, 4000)]
        makers = {f"{w} x {h}, within reach": partial(self.within_reach, (w, h)) for w, h in sizes}
        makers |= {f"{w} x {h}, under reach": partial(self.under_reach, (w, h)) for w, h in sizes}
        makers |= {f"{w} x {h}, photo turned": partial(self.turned_photo, (w, h)) for w, h in sizes}
        makers |= {
            f"Turned {degrees} degrees, beside an upright face": partial(self.pair, degrees)
            for degrees in (30, 45, 60, 90, 120, 150, 180)
        }
        makers |= {"Faded scan": self.faded, "Fills the frame": self.filling}
        makers |= {f"In {cover}": partial(self.wearing, cover) for cover in COVERS}
        made = {name: partial(self._many, make, self._count) for name, make in makers.items()}
        made["Crowd of 300"] = partial(self._many, self.crowd, math.ceil(self._count / 50))
        files = {"Empty pictures": ("no-faces/*", []), "Animals": ("animals/*", [])}
        if not self._fitting:
            files["CFP profiles"] = ("cfp/*/profile*", None)
            groups = sorted(path.name for path in (self._data / "utkface").iterdir())
            files |= {f"UTKFace, {group}": (f"utkface/{group}/*", None) for group in groups}
        return made | {name: partial(self._files, *what) for name, what in files.items()}

    def within_reach(self, size):
        return self.alone(size, self._between(stated_reach(size), min(size)))

    def under_reach(self, size):
        return self.alone(size, self._between(max(22, max(size) / 106), stated_reach(size)))

    def turned_photo(self, size):
        height = self._between(stated_reach(size), min(size))
        return self.alone(size, height, self._rng.choice((90, 180, 270)))

    def alone(self, size, height, degrees=0):
        canvas = self.background(size)
        centre = self._rng.uniform(height / 2, np.subtract(size, height / 2))
        landmarks = place(canvas, *self._next_person(), height, centre, degrees)
        return Scene(_jpeg(canvas), [landmarks])

    def pair(self, degrees):
        width = round(self._between(500, 2000))
        canvas, height = self.background((width, width * 9 // 16)), width * self._between(0.08, 0.2)
        faces = []
        for across, turn in ((0.25, 0), (0.7, degrees * self._rng.choice((-1, 1)))):
            portrait, face = self._next_person()
            faces.append(place(canvas, portrait, face, height, (across * width, width / 4), turn))
        return Scene(_jpeg(canvas), faces, _jpeg(portrait))

    def faded(self):
        return Scene(_jpeg(small_faded_scan(*self._next_person(), self._rng)), None)

    def filling(self):
        part = around(*self._next_person(), self._rng.uniform(0.75, 1))
        scale = self._between(48, 1000) / part.height
        return Scene(_jpeg(part.resize([round(n * scale) for n in part.size])), None)

    def wearing(self, cover):
        portrait, face = self._next_person()
        return Scene(_jpeg(covered(portrait, face.landmarks, cover, self._rng)), [face.landmarks])

    def crowd(self):
        canvas = self.background(FRAME)
        centres = itertools.product(range(48, 1920, 76), range(45, 1080, 90))
        faces = [place(canvas, *self._next_person(), self._between(24, 52), at) for at in centres]
        return Scene(_jpeg(canvas), faces)

    def empty(self, size):
        return Scene(_jpeg(self.background(size)), [])

    def background(self, size):
        """With a sensor's grain, which makes a JPEG as slow to decode as a camera's."""
        picture = opened(self._rng.choice(self._backgrounds)).convert("L").resize(size)
        grain = np.resize(self._rng.integers(-4, 5, 100_003, np.int16), size[::-1])
        return Image.fromarray((picture + grain).clip(0, 255).astype(np.uint8)).convert("RGB")

    def _between(self, low, high):
        return math.exp(self._rng.uniform(math.log(low), math.log(high)))

    def _many(self, make, count):
        return (make() for _ in range(count))

    def _files(self, pattern, faces):
        return (Scene(path.read_bytes(), faces) for path in sorted(self._data.glob(pattern)))


def _jpeg(picture):
    return encoded(picture, "JPEG", quality=90)
