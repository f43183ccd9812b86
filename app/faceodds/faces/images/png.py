"""A PNG's structure, read without decoding it."""

import struct
import zlib
from collections.abc import Iterator
from itertools import dropwhile, repeat, takewhile

import numpy as np

from faceodds.faces.images.formats import PNG_SIGNATURE

_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
# Each pass of an interlaced picture: its first column and row, and the steps to the next.
_ADAM7 = tuple(
    zip(
        (0, 4, 0, 2, 0, 1, 0),
        (0, 0, 4, 0, 2, 0, 1),
        (8, 8, 4, 4, 2, 2, 1),
        (8, 8, 8, 4, 4, 2, 2),
        strict=True,
    )
)
_LAST_FILTER = 4
_STEP_BYTES = 4096  # It inflates to 4 MB at most.


def png_chunks(png: bytes) -> Iterator[bytes]:
    """Each is a length, a type, that many bytes, and a checksum."""
    start = len(PNG_SIGNATURE)
    while start < len(png):
        end = start + 12 + int.from_bytes(png[start : start + 4])
        yield png[start:end]
        start = end


def has_every_row(png: bytes) -> bool:
    """Whether its compressed pixels are whole and sound. Finding that out takes no memory."""
    # Pillow would take its size from a later header, and the rows here would be others.
    if [at for at, chunk in enumerate(png_chunks(png)) if chunk[4:8] == b"IHDR"] != [0]:
        return False
    from_pixels = dropwhile(lambda chunk: not _holds_pixels(chunk), png_chunks(png))
    stream = b"".join(chunk[8:-4] for chunk in takewhile(_holds_pixels, from_pixels))
    edges = np.cumsum([0, *_row_lengths(png)])
    inflater, done = zlib.decompressobj(), 0
    for start in range(0, len(stream), _STEP_BYTES):
        try:
            piece = np.frombuffer(inflater.decompress(stream[start : start + _STEP_BYTES]), "u1")
        except zlib.error:
            return False
        first, last = np.searchsorted(edges[:-1], (done, done + len(piece)))
        if (piece[edges[first:last] - done] > _LAST_FILTER).any():
            return False
        done += len(piece)
        if done >= edges[-1]:
            return True
    return False


def _holds_pixels(chunk: bytes) -> bool:
    return chunk[4:8] == b"IDAT"


def _row_lengths(png: bytes) -> Iterator[int]:
    """In bytes, with the first, which names the row's filter."""
    width, height, depth, colour, interlaced = struct.unpack_from(">IIBBxxB", png, 16)
    for left, top, across, down in _ADAM7 if interlaced else [(0, 0, 1, 1)]:
        if bits := len(range(left, width, across)) * depth * _CHANNELS[colour]:
            yield from repeat(1 + (bits + 7) // 8, len(range(top, height, down)))
