"""Files that a decoder refuses although every pixel is there."""

import re
import zlib

from faceodds.faces.images.formats import (
    JPEG_SIGNATURE,
    PNG_SIGNATURE,
    DamagedImageError,
    decode,
    read_header,
)
from faceodds.faces.images.png import png_chunks

_START_OF_SCAN, _END_OF_JPEG = b"\xff\xda", b"\xff\xd9"
_SCAN_HEADER = re.compile(_START_OF_SCAN + b"..(.{4,12})", re.DOTALL)
# Data for a JPEG decoder that wants more, whichever restart marker it may be waiting for.
_FILLER = b"".join(bytes([*range(255), 0xFF, 0xD0 + restart]) for restart in range(8))
_PNG_METADATA = (b"iCCP", b"iTXt", b"tEXt", b"zTXt")


def repaired(data: bytes) -> bytes:
    """The same picture in a file that can be read. Raises DamagedImageError if there is none."""
    if data.startswith(JPEG_SIGNATURE):
        # If what follows the file's end changes the picture, then some of the picture is missing.
        ended, filled = data + _END_OF_JPEG, data + _FILLER + _END_OF_JPEG
        if _has_every_scan(data) and _checksum(ended) == _checksum(filled):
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
    assert header.fp
    # The header has been read to the first scan, which is past any thumbnail's.
    start, finished = jpeg.rfind(_START_OF_SCAN, 0, header.fp.tell()), 0
    for scan in _SCAN_HEADER.findall(jpeg, start):
        channels = scan[0]
        first, last, bits = scan[1 + 2 * channels :].ljust(3, b"\xff")[:3]
        finished += 0 if bits & 0xF else channels * (last - first + 1)
    return finished >= 64 * len(header.getbands())


def _checksum(jpeg: bytes) -> int:
    header = read_header(jpeg)
    return zlib.crc32(decode(header, min(2, *header.size)).tobytes())
