"""Coverings and light for the report sets, in styles that no training or tuning has seen.

Everybody wears the very same one, which is the hardest case.
"""

import numpy as np
from PIL import Image


def _points(*points):
    return np.array(points, float)


def octagonal_sunglasses(canvas, rng):
    lens = _points((-15, -5), (-9, -10), (9, -10), (15, -5), (15, 6), (8, 12), (-8, 12), (-15, 6))
    canvas.stroke(canvas.landmarks[:2] - (0, 5), (10, 10, 10), 3)
    for eye in canvas.landmarks[:2]:
        canvas.fill(eye + lens, (10, 10, 14))


def folded_mask(canvas, rng):
    """White, with a point at the nose and a seam down the middle."""
    nose = canvas.landmarks[2]
    top, chin = nose - (0, 11), (nose[0], 121)
    canvas.fill(_points((20, 74), top, (92, 74), (84, 106), chin, (28, 106)), (232, 234, 236))
    canvas.stroke(_points(top, chin), (170, 172, 175), 1.5)


def peaked_cap(canvas, rng):
    canvas.fill(_points((14, 30), (20, -10), (56, -22), (92, -10), (98, 30)), (28, 40, 80))
    canvas.fill(_points((4, 38), (14, 28), (98, 28), (108, 38), (56, 35)), (18, 26, 56))


def one_lamp(canvas, rng):
    """A spot of light from the upper left, with the shadows crushed."""
    pixels = np.asarray(canvas.image) / 255
    rows, columns = np.indices(pixels.shape[:2]) / np.reshape(pixels.shape[:2], (2, 1, 1))
    light = 0.12 + 1.3 * np.exp(-((rows - 0.4) ** 2 / 0.15 + (columns - 0.3) ** 2 / 0.06))
    lit = (pixels * light[..., None]).clip(0, 1) ** 1.2
    canvas.image = Image.fromarray((255 * lit).astype(np.uint8))


OTHER_STYLES = {
    "sunglasses": octagonal_sunglasses,
    "mask": folded_mask,
    "hat": peaked_cap,
    "one lamp": one_lamp,
}
