"""Bytes to a Pillow image, through the accepted decoders and no other."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from faceodds.errors import FaceoddsError, InvalidInputError, TooLargeError, UnsupportedMediaError
from faceodds.faces.face import Floats
from faceodds.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS, MAX_PHOTO_SIDE
from faceodds.process.pixels import draw_pixels

JPEG_SIGNATURE, PNG_SIGNATURE = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
# Name, signature, module, class. Image.open would consult a registry that any import can add to.
_DECODERS = (
    ("JPEG", JPEG_SIGNATURE, "PIL.JpegImagePlugin", "JpegImageFile"),
    ("PNG", PNG_SIGNATURE, "PIL.PngImagePlugin", "PngImageFile"),
    ("WebP", rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    ("AVIF", rb"....ftyp(....){0,8}avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    ("HEIC", rb"....ftyp(he[iv][cxms]|m[is]f1)", "pillow_heif.as_plugin", "HeifImageFile"),
    ("TIFF", rb"II[*+]\x00|MM\x00[*+]", "PIL.TiffImagePlugin", "TiffImageFile"),
    ("BMP", rb"BM.{13}\x00\x00\x00", "PIL.BmpImagePlugin", "BmpImageFile"),
    ("GIF", rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
    ("PGM", rb"P[1-6]\s", "PIL.PpmImagePlugin", "PpmImageFile"),
)
FORMATS = tuple(name for name, *_ in _DECODERS)
_STRIP_PIXELS = 1 << 20

T = TypeVar("T")


class DamagedImageError(InvalidInputError):
    def __init__(self) -> None:
        super().__init__("damaged_image", "The image is truncated or damaged.")


def read_header(data: bytes) -> ImageFile:
    """An image within the limits, with no pixel decoded yet."""
    if not data:
        raise InvalidInputError("empty_image", "The image is empty.")
    if len(data) > MAX_PHOTO_BYTES:
        raise TooLargeError("image_too_large", f"The image is over {MAX_PHOTO_BYTES >> 20} MB.")
    decoder = _decoder_of(data)
    image = _decoding(lambda: decoder(io.BytesIO(data)))
    if image.width * image.height > MAX_PHOTO_PIXELS or max(image.size) > MAX_PHOTO_SIDE:
        raise _too_many_pixels()
    if image.format == "TIFF" and _decoding(lambda: _is_preview(image)):
        raise UnsupportedMediaError(
            "unsupported_image",
            "This file starts with a small preview, as a camera's raw file does. "
            "Export the picture as JPEG.",
        )
    return image


def decode(image: ImageFile, reduction: int = 1) -> Image.Image:
    """The first frame, as 8-bit grey or RGB. A JPEG can be reduced 2, 4 or 8 times.

    No pixel is decoded anywhere else.
    """
    if reduction > 1:
        image.draft(None, (image.width // reduction, image.height // reduction))
    draw_pixels(image.width * image.height)
    try:
        return _decoding(lambda: _load(image))
    except FaceoddsError:
        image.close()  # The error's traceback would keep its pixels alive.
        raise


def has_more_frames(data: bytes | None) -> bool:
    """Whether the file is an animation or has several pages. Only the first is ever decoded."""
    if not data or data.startswith(JPEG_SIGNATURE):
        return False
    with suppress(Exception):  # Damage past the first frame costs that frame nothing.
        return bool(getattr(read_header(data), "is_animated", False))
    return False


def _decoder_of(data: bytes) -> type[ImageFile]:
    for _, signature, module, class_name in _DECODERS:
        if re.match(signature, data, re.DOTALL):
            decoder: type[ImageFile] = getattr(import_module(module), class_name)
            return decoder
    raise UnsupportedMediaError(
        "unsupported_image", f"This is not an image in an accepted format: {', '.join(FORMATS)}."
    )


def _is_preview(tiff: ImageFile) -> bool:
    tags = tiff.getexif()
    is_reduced = tags.get(ExifTags.Base.NewSubfileType, 0) & 1
    return bool(is_reduced and (ExifTags.Base.SubIFDs in tags or getattr(tiff, "is_animated", 0)))


def _load(image: ImageFile) -> Image.Image:
    image.load()
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep grey to white. Sensors often fill only 10 to 14 of the 16 bits.
        peak = max(float(_levels(strip).max()) for _, strip in strips_of(image))
        white = 1 if peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
        grey = Image.new("L", image.size)
        for corner, strip in strips_of(image):
            levels = (_levels(strip) * (255 / white)).round()
            grey.paste(Image.fromarray(levels.astype(np.uint8)), corner)
        return grey
    if image.has_transparency_data:
        # What lies under a transparent pixel is not part of the picture.
        backdrop = Image.new("RGB", image.size, "white")
        for corner, strip in strips_of(image):
            layer = strip.convert("RGBA")
            backdrop.paste(layer, corner, layer)
        return backdrop
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def strips_of(image: Image.Image) -> Iterator[tuple[tuple[int, int], Image.Image]]:
    """Each with its corner, so that a conversion needs no full-size copy on the way."""
    rows = _STRIP_PIXELS // image.width
    for top in range(0, image.height, rows):
        yield (0, top), image.crop((0, top, image.width, min(top + rows, image.height)))


def _levels(deep_grey: Image.Image) -> Floats:
    return np.nan_to_num(np.array(deep_grey, np.float32), copy=False, posinf=0).clip(min=0)


def _too_many_pixels() -> FaceoddsError:
    return TooLargeError(
        "image_too_large",
        f"The image is over {MAX_PHOTO_PIXELS // 10**6} megapixels, "
        f"or over {MAX_PHOTO_SIDE:,} pixels on a side.",
    )


def _decoding(step: Callable[[], T]) -> T:
    """Raises our error outside the handler, since the decoder's own would hold its pixels."""
    try:
        return step()
    except Image.DecompressionBombError:
        error = _too_many_pixels()
    except MemoryError:
        raise
    except Exception:  # The decoders share no exception type.
        error = DamagedImageError()
    raise error
