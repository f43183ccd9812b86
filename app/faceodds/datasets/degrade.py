"""Worse copies of a photo, so that training and evaluation meet the photos that people send."""

import io

import numpy as np
from PIL import Image, ImageFilter

from faceodds.faces.face import Face

DEGRADATIONS = ("dark", "blurred", "grey", "small")

# The copy shows this many face heights across, and the face at no more than this height.
_SURROUNDINGS = 2.2
_FACE_HEIGHT = 128


def degraded_copy(face: Face, degradation: str, rng: np.random.Generator) -> bytes:
    """A JPEG of the face and its surroundings. How much worse it is, is drawn from `rng`."""
    image, height = _surroundings(face)
    if degradation == "dark":
        pixels = np.asarray(image) * rng.uniform(0.15, 0.4)
        pixels += rng.normal(0, rng.uniform(0, 3), (*pixels.shape[:2], 1))
        image = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
    elif degradation == "blurred":
        image = image.filter(ImageFilter.GaussianBlur(height * rng.uniform(0.015, 0.035)))
    elif degradation == "grey":
        image = image.convert("L")
    else:
        scale = min(rng.uniform(24, 48) / height, 1)
        image = image.resize(
            (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
        )
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=90)
    return jpeg.getvalue()


def _surroundings(face: Face) -> tuple[Image.Image, float]:
    """The picture, and the face's height in it."""
    box, photo = face.box, face.photo
    size = max(box.width, box.height)
    centre = np.array([box.x + box.width / 2, box.y + box.height / 2])
    low = np.maximum(centre - size * _SURROUNDINGS / 2, 0).round()
    high = np.minimum(centre + size * _SURROUNDINGS / 2, (photo.width, photo.height))
    step = max(size / _FACE_HEIGHT, 1)
    width, height = np.maximum((high - low) / step, 1).astype(int).tolist()
    pixels = photo.view(np.column_stack([step * np.eye(2), low]), width, height)
    return Image.fromarray(pixels), size / step
