"""Rectangles on a frame."""

from typing import NamedTuple

from faceodds.faces.face import Box, Pixels


class Region(NamedTuple):
    """A part of any frame, in shares of its width and height."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    def of(self, pixels: Pixels) -> Pixels:
        height, width = pixels.shape[:2]
        x, y = int(self.left * width), int(self.top * height)
        return pixels[
            y : max(round(self.bottom * height), y + 1), x : max(round(self.right * width), x + 1)
        ]


class Spot(NamedTuple):
    """Where a face is: its centre as x + iy, and the longer side of its box."""

    centre: complex
    size: float

    def distance_to(self, other: "Spot") -> float:
        """In sizes of the larger face."""
        return abs(self.centre - other.centre) / max(self.size, other.size)

    def square(self, sizes: float) -> Box:
        side = round(self.size * sizes)
        corner = self.centre - side / 2 * (1 + 1j)
        return Box(round(corner.real), round(corner.imag), side, side)


def clipped(box: Box, pixels: Pixels) -> Box:
    """The part of the box that lies on the pixels. It may have no area."""
    height, width = pixels.shape[:2]
    x, y = max(box.x, 0), max(box.y, 0)
    right, bottom = min(box.x + box.width, width), min(box.y + box.height, height)
    return Box(x, y, max(right - x, 0), max(bottom - y, 0))
