"""Altered copies of a photo, so that training meets the photos that people send."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter

from faceodds.datasets import coverings
from faceodds.datasets.canvas import Canvas
from faceodds.faces.face import Face

# It draws how far to go, or in what style, from the generator.
Alteration = Callable[[Canvas, np.random.Generator], None]


def altered_copy(face: Face, alteration: Alteration, rng: np.random.Generator) -> bytes:
    """A JPEG of the face and its surroundings."""
    canvas, jpeg = Canvas(face), io.BytesIO()
    alteration(canvas, rng)
    canvas.image.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def darken(canvas: Canvas, rng: np.random.Generator) -> None:
    pixels = np.asarray(canvas.image) * rng.uniform(0.15, 0.4)
    pixels += rng.normal(0, rng.uniform(0, 3), (*pixels.shape[:2], 1))
    canvas.image = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def blur(canvas: Canvas, rng: np.random.Generator) -> None:
    radius = canvas.face_height * rng.uniform(0.015, 0.035)
    canvas.image = canvas.image.filter(ImageFilter.GaussianBlur(radius))


def make_grey(canvas: Canvas, rng: np.random.Generator) -> None:
    canvas.image = canvas.image.convert("L")


def shrink(canvas: Canvas, rng: np.random.Generator) -> None:
    scale = min(rng.uniform(24, 48) / canvas.face_height, 1)
    width, height = (max(round(side * scale), 1) for side in canvas.image.size)
    canvas.image = canvas.image.resize((width, height))


COVERINGS: dict[str, Alteration] = {
    "sunglasses": coverings.draw_sunglasses,
    "mask": coverings.draw_mask,
    "hat": coverings.draw_hat,
    "side light": coverings.draw_side_light,
}
ALTERATIONS = {"dark": darken, "blurred": blur, "grey": make_grey, "small": shrink, **COVERINGS}
