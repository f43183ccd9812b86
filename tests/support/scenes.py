"""Real faces put into harder photos: placed, turned, faded or covered."""

import cmath
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from faceodds.faces.alignment import frame_of, transform

# Outlines on the aligned face.
COVERS = {
    "sunglasses": [(16, 42), (96, 42), (92, 64), (64, 66), (56, 52), (48, 66), (20, 64)],
    "mask": [(16, 68), (56, 60), (96, 68), (90, 100), (70, 120), (42, 120), (22, 100)],
    "hat": [(2, 44), (12, 0), (56, -15), (100, 0), (110, 44), (56, 40)],
}


def place(canvas, portrait, face, size, centre, degrees=0):
    """Pastes the portrait, turned clockwise, with its `face` this large. Gives the landmarks."""
    turn, shift = paste(canvas, portrait, face.box, size, centre, degrees)
    points = (face.landmarks + 0.5) @ (1, 1j) * turn + shift
    return np.column_stack([points.real, points.imag]) - 0.5


def paste(canvas, portrait, box, size, centre, degrees):
    """Gives the turn and the shift, as complex numbers, from the portrait to the canvas."""
    x, y, width, height = box
    scale = size / max(width, height)
    if scale < 1:  # Pillow's transforms skip pixels.
        scaled = portrait.resize([max(1, round(n * scale)) for n in portrait.size], Image.LANCZOS)
    else:
        scaled = portrait
    turn = cmath.rect(scale, math.radians(degrees))
    shift = complex(*centre) - turn * complex(x + width / 2, y + height / 2)
    corners = [
        complex(u, v) * turn + shift for u in (0, portrait.width) for v in (0, portrait.height)
    ]
    left, top = max(0, int(min(c.real for c in corners))), max(0, int(min(c.imag for c in corners)))
    right = min(canvas.width, math.ceil(max(c.real for c in corners)))
    bottom = min(canvas.height, math.ceil(max(c.imag for c in corners)))
    back = scaled.width / portrait.width / turn
    origin = (complex(left, top) - shift) * back
    matrix = (back.real, -back.imag, origin.real, back.imag, back.real, origin.imag)
    layer = scaled.convert("RGBA").transform(
        (right - left, bottom - top), Image.AFFINE, matrix, Image.BILINEAR
    )
    canvas.paste(layer, (left, top), layer)
    return turn, shift


def holds(box, landmarks):
    """Whether both eyes and the mouth lie in the box."""
    points = np.delete(landmarks, 2, axis=0) - (box.x, box.y)
    return bool(((points >= -1) & (points <= (box.width, box.height))).all())


def around(portrait, face, share):
    """The part of the portrait that is `share` times the face's box."""
    return portrait.crop(edges_around(portrait, face.box, share))


def edges_around(portrait, box, share):
    x, y, width, height = box
    across, down = width * (share - 1) / 2, height * (share - 1) / 2
    right, bottom = min(x + width + across, portrait.width), min(y + height + down, portrait.height)
    return max(x - across, 0), max(y - down, 0), right, bottom


def faded(picture, rng):
    """As a scan of an old print: soft, pale, brown, grainy and scratched."""
    grey = np.asarray(picture.convert("L").filter(ImageFilter.GaussianBlur(rng.uniform(0.8, 1.6))))
    levels = grey * rng.uniform(0.3, 0.5) + rng.uniform(80, 110)
    levels += rng.normal(0, rng.uniform(4, 8), grey.shape)
    scan = Image.fromarray((levels[..., None] * (1, 0.9, 0.72)).clip(0, 255).astype(np.uint8))
    for _ in range(3):
        ImageDraw.Draw(scan).line((rng.random(4) * (scan.size * 2)).tolist(), (235, 215, 175))
    return scan


def small_faded_scan(portrait, face, rng):
    part = around(portrait, face, rng.uniform(1, 1.5))
    scale = rng.uniform(110, 150) / max(part.size)
    return faded(part.resize([round(n * scale) for n in part.size], Image.LANCZOS), rng)


def covered(portrait, landmarks, cover, rng):
    outline = transform(frame_of(landmarks), np.array(COVERS[cover], float))
    brightest = 40 if cover == "sunglasses" else 230
    colour = rng.integers(brightest) + rng.integers(25, size=3)
    copy = portrait.copy()
    ImageDraw.Draw(copy).polygon(outline.ravel().tolist(), tuple(colour.tolist()))
    return copy


def stated_reach(size):
    """The smallest face that the manual says is found in a photo of this size."""
    return max(36, max(size) / 54)
