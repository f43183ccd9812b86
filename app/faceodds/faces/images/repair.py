"""Damage that shows without decoding, and files that are refused with every pixel there."""

import re
import zlib

from PIL.ImageFile import ImageFile

from faceodds.faces.images.formats import (
    JPEG_SIGNATURE,
    PNG_SIGNATURE,
    DamagedImageError,
    decode,
    read_header,
    strips_of,
)
from faceodds.faces.images.png import has_every_row, png_chunks

_START_OF_SCAN, _END_OF_JPEG = b"\xff\xda", b"\xff\xd9"
_SCAN_HEADER = re.compile(_START_OF_SCAN + b"..(.{4,12})", re.DOTALL)
# Data for a JPEG decoder that wants more, whichever restart marker it may be waiting for.
_FILLER = b"".join(bytes([*range(255), 0xFF, 0xD0 + restart]) for restart in range(8))
_PNG_METADATA = (b"iCCP", b"iTXt", b"tEXt", b"zTXt")
_LARGE_PIXELS = 25_000_000


def check_before_decoding(data: bytes, header: ImageFile) -> None:
    """A PNG or a progressive JPEG takes all its memory first, so a large one must look whole."""
    if header.width * header.height <= _LARGE_PIXELS:
        return
    if header.format == "PNG" and not has_every_row(data):
        raise DamagedImageError
    if header.info.get("progressive") and data.find(_END_OF_JPEG, _first_scan(data, header)) < 0:
        raise DamagedImageError


def repaired(data: bytes) -> bytes:
    """The same picture in a file that can be read. Raises DamagedImageError if there is none."""
    if data.startswith(JPEG_SIGNATURE):
        check_before_decoding(data, read_header(data))
        # If what follows the file's end changes the picture, then some of the picture is missing.
        ended, filled = data + _END_OF_JPEG, data + _FILLER + _END_OF_JPEG
        if _has_every_scan(data) and _checksums(ended) == _checksums(filled):
            return ended
    elif data.startswith(PNG_SIGNATURE):
        # Pillow refuses a profile or a text that unpacks to over 1 MB.
        bare = b"".join(chunk for chunk in png_chunks(data) if chunk[4:8] not in _PNG_METADATA)
        if len(PNG_SIGNATURE) + len(bare) < len(data):
            return PNG_SIGNATURE + bare
    raise DamagedImageError


def _has_every_scan(jpeg: bytes) -> bool:
    """Whether each channel's 64 coefficients reach their last bit, in one scan or in many."""
    header = read_header(jpeg)
    finished = 0
    for scan in _SCAN_HEADER.findall(jpeg, _first_scan(jpeg, header)):
        channels = scan[0]
        first, last, bits = scan[1 + 2 * channels :].ljust(3, b"\xff")[:3]
        finished += 0 if bits & 0xF else channels * (last - first + 1)
    return finished >= 64 * len(header.getbands())


def _first_scan(jpeg: bytes, header: ImageFile) -> int:
    """The header has been read to there, which is past any thumbnail's."""
    assert header.fp
    return jpeg.rfind(_START_OF_SCAN, 0, header.fp.tell())


def _checksums(jpeg: bytes) -> list[int]:
    header = read_header(jpeg)
    picture = decode(header, min(2, *header.size))
    return [zlib.crc32(strip.tobytes()) for _, strip in strips_of(picture)]
