"""A photo as a poor camera would see it, frame after frame: small, dim, noisy and never still."""

import io

import cv2
import numpy as np
from PIL import Image

# Ranges, drawn once for each track. The face's height is in pixels, the noise in grey levels.
FACE_HEIGHT, LIGHT, NOISE = (28, 44), (0.2, 0.4), (2, 5)


def poor_frames(path, face_share, rng):
    """Endless JPEGs. `face_share` is how much of the photo's height the face takes."""
    with Image.open(path) as photo:
        pixels = np.asarray(photo.convert("L"), np.float32)
    height, light, noise = (rng.uniform(*bounds) for bounds in (FACE_HEIGHT, LIGHT, NOISE))
    size = np.array(pixels.shape[::-1])
    small = (size * height / face_share / size[1]).round().astype(int)
    while True:
        # A turn, a squeeze and a shear of a few per cent stand for the head's movement.
        linear = np.eye(2) + rng.normal(0, 0.04, (2, 2))
        shift = size / 2 - linear @ size / 2 + rng.normal(0, 0.02, 2) * size
        moved = cv2.warpAffine(
            pixels, np.column_stack([linear, shift]), size, borderMode=cv2.BORDER_REPLICATE
        )
        frame = cv2.resize(moved, small, interpolation=cv2.INTER_AREA) * light
        frame += rng.normal(0, noise, frame.shape)
        jpeg = io.BytesIO()
        Image.fromarray(frame.round().clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=85)
        yield jpeg.getvalue()
