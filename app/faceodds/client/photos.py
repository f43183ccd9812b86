"""What may stand for a photo, and how it becomes a call's fields."""

import base64
import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from faceodds.client.connection import Base64
from faceodds.errors import InvalidInputError, TooLargeError
from faceodds.limits import MAX_PHOTO_BYTES

# Up to this size an image goes without loss. A camera's would be slow to pack, and too large.
_LOSSLESS_PIXELS = 2_000_000
_LONGEST_PATH_SHOWN = 300
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")


@dataclass(frozen=True)
class Embedding:
    """One face's numbers from `Client.embed`, with the `encoder` that came with them."""

    values: Sequence[float] = field(repr=False)
    encoder: str


Photo = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image
Probe = Photo | Embedding


def fields_of(probe: Probe, image: str = "image", embedding: str = "embedding") -> dict[str, Any]:
    if isinstance(probe, Embedding):
        return {embedding: [float(value) for value in probe.values], "encoder": probe.encoder}
    return {image: base64_of(probe)}


def frames_field(frames: Iterable[Photo]) -> dict[str, Any]:
    if isinstance(frames, str | bytes):
        raise TypeError("A track takes several photos, not one.")
    return {"images": list(map(base64_of, frames))}


def base64_of(photo: Photo) -> Base64:
    data = bytes_of(photo)
    if len(data) > MAX_PHOTO_BYTES:
        raise TooLargeError("image_too_large", f"The image is over {MAX_PHOTO_BYTES >> 20} MB.")
    return Base64(base64.b64encode(data))


def bytes_of(photo: Photo) -> bytes:
    if isinstance(photo, bytes | bytearray | memoryview):
        return bytes(photo)
    try:
        if isinstance(photo, Image.Image):
            return _encoded(photo)
        if isinstance(photo, str | os.PathLike):
            with Path(photo).open("rb") as file:
                # Asking for the whole limit at once would set that much memory aside each time.
                size = os.fstat(file.fileno()).st_size or MAX_PHOTO_BYTES
                return file.read(min(size, MAX_PHOTO_BYTES) + 1)
    except (OSError, ValueError) as error:
        # Text that is too long for a path is likely base64, which is face data.
        is_named = isinstance(photo, str | os.PathLike) and len(str(photo)) < _LONGEST_PATH_SHOWN
        what = str(photo) if is_named else "the photo"
        cause = getattr(error, "strerror", None) or error
        raise InvalidInputError("unreadable_photo", f"Cannot read {what}: {cause}.") from None
    raise InvalidInputError(
        "unreadable_photo",
        f"A photo is a path, a file's bytes or a Pillow image, not {type(photo).__name__}.",
    )


def _encoded(image: Image.Image) -> bytes:
    """Turned as its EXIF says, so that boxes are the same as for the file that it came from."""
    image = ImageOps.exif_transpose(image)
    packed = io.BytesIO()
    if image.mode in ("I", "F"):
        image.save(packed, "TIFF")
        return packed.getvalue()
    if image.mode not in _PNG_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    if image.mode in ("L", "RGB") and image.width * image.height > _LOSSLESS_PIXELS:
        image.save(packed, "JPEG", quality=95, subsampling=0)
    else:
        image.save(packed, "PNG", compress_level=1)
    return packed.getvalue()
