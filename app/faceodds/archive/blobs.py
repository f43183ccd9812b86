"""Faces in a part: each is described in its .json, and has its bytes in the .bin beside that."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from faceodds.archive.container import ArchiveReader, ArchiveWriter
from faceodds.archive.parts import FacePart
from faceodds.faces.face import CUE_NAMES
from faceodds.store.embeddings import pack, unpack
from faceodds.store.faces import NewFace


def write_faces(
    archive: ArchiveWriter, name: str, faces: Sequence[NewFace]
) -> Iterator[dict[str, Any]]:
    """Writes the .bin, and gives each face's `FacePart`."""
    blobs = [
        (pack(face.embedding), b"" if face.cues is None else pack(face.cues), face.crop or b"")
        for face in faces
    ]
    archive.add_bytes(f"{name}.bin", b"".join(blob for its in blobs for blob in its))
    return (
        vars(face) | {"sizes": tuple(map(len, its))} for face, its in zip(faces, blobs, strict=True)
    )


def read_faces(archive: ArchiveReader, name: str, faces: Sequence[FacePart]) -> Iterator[NewFace]:
    content = archive.bytes(f"{name}.bin")
    sizes = [face.sizes for face in faces]
    whole_numbers = all(size and not size % 4 + cues % 4 for size, cues, _ in sizes)
    if sum(map(sum, sizes)) != len(content) or not whole_numbers:
        raise archive.damaged(f"{name}.bin is not as {name}.json describes it")
    blobs = io.BytesIO(content)
    return (_filled(face, *map(blobs.read, face.sizes)) for face in faces)


def _filled(face: FacePart, embedding: bytes, cues: bytes, crop: bytes) -> NewFace:
    return NewFace(
        embedding=unpack([embedding])[0],
        # Format 1 has one cue fewer.
        cues=unpack([cues.ljust(4 * len(CUE_NAMES), b"\0")])[0] if cues else None,
        quality=face.quality,
        crop=crop or None,
        photo_hash=face.photo_hash,
        id=face.id,
        uuid=face.uuid,
        created_at=face.created_at,
    )
