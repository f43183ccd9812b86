"""The photos that the speed benchmarks send, all made from LFW."""

import io
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from faceodds.datasets.photos import LabelledPhoto, read_labelled_photos

GALLERY_PEOPLE = 1000
LARGE_PHOTOS = 8


@dataclass(frozen=True)
class Workload:
    data: Path
    weights_dir: Path | None
    cache_dir: Path | None
    scratch: Path

    @property
    def lfw(self) -> Path:
        return self.data / "lfw"

    @property
    def sface_options(self) -> list[object]:
        return self.options_for("sface")

    def options_for(self, model: str) -> list[object]:
        weights = ["--weights-dir", self.weights_dir] if self.weights_dir else []
        return ["--model", model, *weights]

    @cached_property
    def photos(self) -> list[LabelledPhoto]:
        """All of LFW, in a seeded order."""
        photos = list(read_labelled_photos(self.lfw).photos)
        random.Random(0).shuffle(photos)
        return photos

    @cached_property
    def gallery(self) -> dict[str, bytes]:
        """One photo each, of more people than needed, since a few are refused."""
        chosen = {photo.person: photo.path for photo in reversed(self.photos)}
        names = sorted(chosen)[:: len(chosen) // (2 * GALLERY_PEOPLE)]
        return {name: chosen[name].read_bytes() for name in names}

    def small(self, count: int) -> list[bytes]:
        """As they are: 250 pixels a side, one in ten with a second face."""
        return [photo.path.read_bytes() for photo in self.photos[:count]]

    @cached_property
    def twelve_megapixel(self) -> list[bytes]:
        """One large face each, in colour with sensor-like grain, so that a file is phone-sized."""
        made = []
        for photo in self.photos[:LARGE_PHOTOS]:
            canvas = Image.new("RGB", (4000, 3000), (96, 110, 124))
            canvas.paste(Image.open(photo.path).resize((2200, 2200)), (900, 400))
            made.append(_with_grain(canvas))
        return made

    @cached_property
    def group(self) -> list[bytes]:
        """1920 x 1080, with the middles of ten photos."""
        made = []
        for start in range(0, 10 * LARGE_PHOTOS, 10):
            canvas = Image.new("RGB", (1920, 1080), (96, 110, 124))
            for place, photo in enumerate(self.photos[start : start + 10]):
                middle = Image.open(photo.path).crop((65, 30, 185, 220)).resize((180, 285))
                canvas.paste(middle, (100 + place % 5 * 380, 130 + place // 5 * 520))
            made.append(_with_grain(canvas))
        return made


def _with_grain(canvas: Image.Image) -> bytes:
    pixels = np.asarray(canvas, np.int16)
    grain = np.random.default_rng(0).integers(-6, 7, (*pixels.shape[:2], 1), np.int16)
    file = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()
