"""A copy of a photo with each face's box and name drawn in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from faceodds.cli.text import printable
from faceodds.errors import InvalidInputError, os_errors_as
from faceodds.faces.images.photo import open_photo
from faceodds.results import IdentifiedFace

# The copy's long side: enough for a name to be read, and no more than a screen shows.
_SMALLEST, _LARGEST = 480, 2400
_MATCH, _UNKNOWN = "#0a7d45", "#b3480b"
_LONGEST_NAME = 40


def draw_faces(source: Path, faces: Sequence[IdentifiedFace], target: Path) -> None:
    with os_errors_as(InvalidInputError, "cannot_draw", f"Cannot draw {source} as {target}"):
        picture, scale = _upright(source.read_bytes())
        pen = ImageDraw.Draw(picture)
        stroke = max(2, max(picture.size) // 400)
        font = _font(7 * stroke + 4)
        for face in faces:
            if face.box is None:
                continue
            x, y, width, height = (scale * number for number in vars(face.box).values())
            colour = _MATCH if face.match else _UNKNOWN
            name = printable(face.match.person)[:_LONGEST_NAME] if face.match else "unknown"
            pen.rectangle((x, y, x + width, y + height), outline=colour, width=stroke)
            tag_width, tag_height = font.getlength(name) + 4 * stroke, 10 * stroke + 4
            left, top = max(min(x, picture.width - tag_width), 0), max(y - tag_height, 0)
            pen.rectangle((left, top, left + tag_width, top + tag_height), fill=colour)
            pen.text((left + 2 * stroke, top + tag_height / 2), name, "white", font, anchor="lm")
        target.parent.mkdir(parents=True, exist_ok=True)
        picture.save(target, quality=90)


def _upright(data: bytes) -> tuple[Image.Image, float]:
    """Through the service's own decoder, so that boxes fit whatever the format and orientation."""
    photo = open_photo(data)
    side = max(photo.width, photo.height)
    scale = min(max(side, _SMALLEST), _LARGEST) / side
    width, height = (max(round(scale * length), 1) for length in (photo.width, photo.height))
    pixels = photo.view(np.eye(2, 3) / scale, width, height, extend=True)
    return Image.fromarray(pixels), scale


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)
    except OSError:  # Pillow's own font has little beyond ASCII, so it comes second.
        return ImageFont.load_default(size)
