"""Faces as the bytes of a saved block, which an index takes in with no arithmetic."""

import struct
import zlib
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from faceodds.index.coding import codes_of, quantizer_of
from faceodds.index.gallery_index import GalleryIndex
from faceodds.index.rows import Faces
from faceodds_model.model import Model

Records = NDArray[np.void]

_HEADER = struct.Struct("<II")  # a checksum, and the length of the records that follow
_TRIAL_FACES = 64


class BlockFormat:
    """The checksum also covers a block's place, and all that decides a face's record.

    So a block that is damaged, misplaced, or from another model or release fails the same check.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._quantizer = quantizer_of(model)
        self._record = np.dtype(
            [
                ("face", "<i8"),
                ("person", "<i8"),
                ("template", "<f2", (model.template_width,)),
                ("codes", np.uint8, (self._quantizer.code_count // 2,)),  # two to a byte
            ]
        )
        maker = f"{version('faceodds')} {model.fingerprint} {self._record}"
        self._seed = zlib.crc32(maker.encode() + self.records_of(_trial_faces(model)).tobytes())

    def records_of(self, faces: Faces) -> Records:
        records = np.empty(len(faces), self._record)
        records["face"], records["person"] = faces.face_ids, faces.person_ids
        records["template"] = halves = faces.templates.astype(np.float16)
        low, high = np.hsplit(codes_of(self._model, self._quantizer, halves), 2)
        records["codes"] = low | high << 4
        return records

    def sealed(self, records: Records, place: Sequence[object]) -> bytes:
        body = records.tobytes()
        return _HEADER.pack(self._checksum(body, place), len(body)) + body

    def opened(self, content: bytes, place: Sequence[object]) -> memoryview | None:
        """The records' bytes, without any padding, or None if they cannot be trusted."""
        if len(content) < _HEADER.size:
            return None
        checksum, length = _HEADER.unpack_from(content)
        body = memoryview(content)[_HEADER.size : _HEADER.size + length]
        return body if self._checksum(body, place) == checksum else None

    def add_to(self, index: GalleryIndex, bodies: Sequence[memoryview]) -> None:
        records = np.frombuffer(b"".join(bodies), self._record)
        pairs = np.ascontiguousarray(records["codes"])
        codes = np.hstack([pairs & 15, pairs >> 4])
        index.add(records["face"], records["person"], records["template"], codes)

    def _checksum(self, body: bytes | memoryview, place: Sequence[object]) -> int:
        return zlib.crc32(body, zlib.crc32(" ".join(map(str, place)).encode(), self._seed))


def _trial_faces(model: Model) -> Faces:
    """Their records show a change in the code or the libraries that project and quantize."""
    random, ids = np.random.RandomState(0), np.arange(_TRIAL_FACES)
    features = random.standard_normal((_TRIAL_FACES, model.dimension))
    cues = random.random_sample((_TRIAL_FACES, len(model.layout.cue_names)))
    cues[::2] = np.nan
    return Faces(ids, ids, model.project(features, cues))
