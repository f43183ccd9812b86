"""A photo that hands out views of itself, and decodes no more pixels than they need."""

import math
from contextlib import suppress
from typing import cast

import cv2
import numpy as np
from PIL import ExifTags, Image

from faceodds.faces.face import Pixels, Points
from faceodds.faces.images.formats import DamagedImageError, decode, read_header
from faceodds.faces.images.repair import check_before_decoding, repaired

_Edges = tuple[int, int, int, int]

# A JPEG is first decoded at the smallest scale that leaves its long side this many pixels.
_FIRST_DECODE_SIDE = 1000
# A view may enlarge reduced pixels by this much before finer ones are decoded.
_TOLERATED_ENLARGEMENT = 1.5
# For each EXIF orientation, stored (x, y) from upright (x, y), both taken from the centre.
_ORIENTATIONS = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, 1), (-1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, -1), (1, 0)),
}


class Photo:
    """`width`, `height` and all coordinates are those of the upright, full-size photo.

    One thread uses a photo at a time.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        header = read_header(data)
        check_before_decoding(data, header)
        self._is_jpeg = header.format == "JPEG"
        self._reduction = self._reduction_for(
            min(max(header.size) / _FIRST_DECODE_SIDE, min(header.size) / 8)
        )
        full_size = header.size
        self._image = decode(header, self._reduction)
        self._array: Pixels | None = None
        # The last reduction of the whole photo, and the photo's pixels to one of its own.
        self._overview = self._image, self._reduction
        # Some decoders turn the picture themselves, and then drop the orientation tag.
        self._stored_size = full_size if self._is_jpeg else self._image.size
        (a, b), (c, d) = _ORIENTATIONS[_orientation(header)]
        self.width, self.height = self._stored_size if a else self._stored_size[::-1]
        x, y = (self.width - 1) / 2, (self.height - 1) / 2
        stored_x, stored_y = ((side - 1) / 2 for side in self._stored_size)
        self._to_stored = np.array(
            [[a, b, stored_x - a * x - b * y], [c, d, stored_y - c * x - d * y]]
        )

    def view(
        self,
        to_photo: Points,
        width: int,
        height: int,
        *,
        extend: bool = False,
        rough: bool = False,
    ) -> Pixels:
        """RGB (height, width, 3). `to_photo` (2, 3) takes the view's points to the photo's.

        Beyond the photo's edges it is black or, with `extend`, the nearest edge's colour.
        A `rough` view makes do with the pixels decoded, or reduced, so far.
        """
        (a, b, x), (c, d, y) = (self._to_stored[:, :2] @ to_photo).tolist()
        x, y = x + self._to_stored[0, 2], y + self._to_stored[1, 2]
        step = math.sqrt(abs(a * d - b * c))
        if not rough and self.is_rough_at(step):
            self._decode_for(step)
        image, unit = self._overview
        if not rough or unit > step * _TOLERATED_ENLARGEMENT:
            image, unit = self._image, self._reduction
        # Averaging blocks first keeps the warp from skipping pixels.
        block = max(1, int(step / unit))
        left, right = _span(x / unit, a * width / unit, b * height / unit, block, image.width)
        top, bottom = _span(y / unit, c * width / unit, d * height / unit, block, image.height)
        region = self._region(image, unit, (left, top, right, bottom), block)
        shrink = unit * block
        x, y = x - left * unit - (shrink - 1) / 2, y - top * unit - (shrink - 1) / 2
        pixels = cv2.warpAffine(
            region,
            np.array([[a, b, x], [c, d, y]]) / shrink,
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT,
        )
        return cast(
            Pixels, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
        )

    def is_rough_at(self, step: float) -> bool:
        """Whether a view with this many of the photo's pixels to one needs a finer decoding."""
        return self._reduction > max(1, step * _TOLERATED_ENLARGEMENT)

    def _region(self, image: Image.Image, unit: int, box: _Edges, block: int) -> Pixels:
        is_whole = box == (0, 0, *image.size)
        if block > 1:
            reduced = image.reduce(block, box)
            if is_whole:
                self._overview = reduced, unit * block
            return np.asarray(reduced)
        if image is not self._image or (self._array is None and not is_whole):
            return np.asarray(image.crop(box))
        # Copying out of Pillow is slow, so a copy of the whole, as a scan needs, is kept.
        if self._array is None:
            self._array = np.asarray(image)
        left, top, right, bottom = box
        return self._array[top:bottom, left:right]

    def _reduction_for(self, step: float) -> int:
        return next((n for n in (8, 4, 2) if self._is_jpeg and n <= step), 1)

    def _decode_for(self, step: float) -> None:
        reduction = self._reduction_for(step * _TOLERATED_ENLARGEMENT)
        self._image = decode(read_header(self._data), reduction)
        self._reduction, self._array = reduction, None


def open_photo(data: bytes) -> Photo:
    """Raises InvalidInputError, or a kind of it, for bytes that are no usable photo."""
    with suppress(DamagedImageError):
        return Photo(data)
    return Photo(repaired(data))


def check_header(data: bytes) -> None:
    """Raises as `open_photo` would for what the header shows, and decodes no pixel."""
    try:
        read_header(data)
    except DamagedImageError:
        read_header(repaired(data))


def _span(start: float, across: float, down: float, block: int, side: int) -> tuple[int, int]:
    """The pixels along one axis that a view touches; never none."""
    low = start + min(across, 0) + min(down, 0) - 2 * block
    high = start + max(across, 0) + max(down, 0) + 2 * block
    first = min(max(int(low), 0), side - 1)
    return first, min(max(int(high) + 1, first + 1), side)


def _orientation(image: Image.Image) -> int:
    # Broken metadata is common, and no reason to refuse good pixels.
    with suppress(Exception):
        tag = image.getexif().get(ExifTags.Base.Orientation)
        if tag in _ORIENTATIONS:
            return int(tag)
    return 1
