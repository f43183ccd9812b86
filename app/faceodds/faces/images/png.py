"""A PNG's structure, read without decoding it."""

import zlib
from collections.abc import Iterator

from faceodds.faces.images.formats import PNG_SIGNATURE

_MOST_BYTES_A_PIXEL = 10  # 16-bit RGBA, with each row's filter
_STEP_BYTES = 4096  # It inflates to 4 MB at most.


def png_chunks(png: bytes) -> Iterator[bytes]:
    """Each is a length, a type, that many bytes, and a checksum."""
    start = len(PNG_SIGNATURE)
    while start < len(png):
        end = start + 12 + int.from_bytes(png[start : start + 4])
        yield png[start:end]
        start = end


def stops_short(png: bytes, pixels: int) -> bool:
    """Whether its compressed pixels are cut or broken. Finding that out takes no memory."""
    stream = b"".join(chunk[8:-4] for chunk in png_chunks(png) if chunk[4:8] == b"IDAT")
    inflater, room = zlib.decompressobj(), _MOST_BYTES_A_PIXEL * pixels
    for start in range(0, len(stream), _STEP_BYTES):
        try:
            room -= len(inflater.decompress(stream[start : start + _STEP_BYTES]))
        except zlib.error:
            break
        if inflater.eof or room < 0:
            return False
    return True
