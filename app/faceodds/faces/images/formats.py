"""Bytes to a Pillow image, through the accepted decoders and no other."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile

from faceodds.errors import FaceoddsError, InvalidInputError, TooLargeError, UnsupportedMediaError
from faceodds.limits import MAX_PHOTO_BYTES, MAX_PHOTO_PIXELS

# Name, signature, module, class. Image.open would consult a registry that any import can add to.
_DECODERS = (
    ("JPEG", rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "JpegImageFile"),
    ("PNG", rb"\x89PNG\r\n\x1a\n", "PIL.PngImagePlugin", "PngImageFile"),
    ("WebP", rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    ("AVIF", rb"....ftyp(....){0,8}avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    ("HEIC", rb"....ftyp(he[iv][cxms]|m[is]f1)", "pillow_heif.as_plugin", "HeifImageFile"),
    ("TIFF", rb"II[*+]\x00|MM\x00[*+]", "PIL.TiffImagePlugin", "TiffImageFile"),
    ("BMP", rb"BM.{13}\x00\x00\x00", "PIL.BmpImagePlugin", "BmpImageFile"),
    ("GIF", rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
    ("PGM", rb"P[1-6]\s", "PIL.PpmImagePlugin", "PpmImageFile"),
)
FORMATS = tuple(name for name, *_ in _DECODERS)


def read_header(data: bytes) -> ImageFile:
    """An image within the limits, with no pixel decoded yet."""
    if not data:
        raise InvalidInputError("empty_image", "The image is empty.")
    if len(data) > MAX_PHOTO_BYTES:
        raise TooLargeError("image_too_large", f"The image is over {MAX_PHOTO_BYTES >> 20} MB.")
    for _, signature, module, class_name in _DECODERS:
        if re.match(signature, data, re.DOTALL):
            decoder = getattr(import_module(module), class_name)
            with _decoder_errors():
                image: ImageFile = decoder(io.BytesIO(data))
            if image.width * image.height > MAX_PHOTO_PIXELS:
                raise _too_many_pixels()
            return image
    raise UnsupportedMediaError(
        "unsupported_image", f"This is not an image in an accepted format: {', '.join(FORMATS)}."
    )


def decode(image: ImageFile) -> Image.Image:
    """The first frame, as 8-bit grey or RGB."""
    with _decoder_errors():
        image.load()
        if image.mode.startswith(("I", "F")):
            return _to_eight_bits(image)
        if image.has_transparency_data:
            # What lies under a transparent pixel is not part of the picture.
            layer = image.convert("RGBA")
            backdrop = Image.new("RGB", image.size, "white")
            backdrop.paste(layer, mask=layer)
            return backdrop
        return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip deep grey to white. Sensors often fill only 10 to 14 of the 16 bits."""
    levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0)
    levels.clip(min=0, out=levels)
    peak = float(levels.max())
    white = 1 if peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))


def _too_many_pixels() -> FaceoddsError:
    return TooLargeError(
        "image_too_large", f"The image is over {MAX_PHOTO_PIXELS // 10**6} megapixels."
    )


@contextmanager
def _decoder_errors() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except MemoryError:
        raise
    except Exception as error:  # The decoders share no exception type.
        raise InvalidInputError("damaged_image", "The image is truncated or damaged.") from error
