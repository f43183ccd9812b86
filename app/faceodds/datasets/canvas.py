"""A face and its surroundings, to be altered."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from faceodds.faces.alignment import TEMPLATE, fit_similarity, frame_of, scale_of, transform
from faceodds.faces.face import Face, Points

Colour = tuple[int, int, int]

# It shows this many face heights across, and the face at no more than this height.
_SURROUNDINGS = 2.2
_FACE_HEIGHT = 128
_SUPERSAMPLING = 3


class Canvas:
    """`landmarks`, and the places and widths that it paints at, are in the aligned face."""

    def __init__(self, face: Face) -> None:
        box, photo = face.box, face.photo
        size = max(box.width, box.height)
        centre = np.array([box.x + box.width / 2, box.y + box.height / 2])
        low = np.maximum(centre - size * _SURROUNDINGS / 2, 0).round()
        high = np.minimum(centre + size * _SURROUNDINGS / 2, (photo.width, photo.height))
        step = max(size / _FACE_HEIGHT, 1)
        width, height = np.maximum((high - low) / step, 1).astype(int).tolist()
        pixels = photo.view(np.column_stack([step * np.eye(2), low]), width, height)
        self.image = Image.fromarray(pixels)
        self.face_height = size / step
        in_image = (face.landmarks - low) / step
        self.landmarks = transform(fit_similarity(in_image, np.array(TEMPLATE)), in_image)
        self._to_image = frame_of(in_image)

    def fill(self, outline: Points, colour: Colour, opacity: float = 1, blur: float = 0) -> None:
        points = self._placed(outline)
        self._paint(lambda draw: draw.polygon(points, 255), colour, opacity, blur)

    def stroke(self, path: Points, colour: Colour, width: float, opacity: float = 1) -> None:
        points = self._placed(path)
        pixels = max(round(width * scale_of(self._to_image) * _SUPERSAMPLING), 1)
        self._paint(lambda draw: draw.line(points, 255, pixels), colour, opacity, 0)

    def _placed(self, points: Points) -> list[float]:
        placed = (transform(self._to_image, points) + 0.5) * _SUPERSAMPLING
        return list(placed.ravel())

    def _paint(
        self,
        shape: Callable[[ImageDraw.ImageDraw], None],
        colour: Colour,
        opacity: float,
        blur: float,
    ) -> None:
        width, height = self.image.size
        mask = Image.new("L", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
        shape(ImageDraw.Draw(mask))
        mask = mask.reduce(_SUPERSAMPLING).point(lambda level: round(level * opacity))
        if blur:
            mask = mask.filter(ImageFilter.GaussianBlur(blur * scale_of(self._to_image)))
        self.image.paste(colour, mask=mask)
