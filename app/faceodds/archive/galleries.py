"""A gallery's people, into an archive and out of it, about a thousand faces at a time."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from faceodds.archive.container import ArchiveReader, ArchiveWriter
from faceodds.archive.parts import FacePart, GalleryPart, PersonPart
from faceodds.faces.face import CUE_NAMES
from faceodds.store.bulk import whole_people
from faceodds.store.database import Reader
from faceodds.store.embeddings import pack, unpack
from faceodds.store.faces import NewFace
from faceodds.store.people import NewPerson
from faceodds.store.pgvector.codes import coded_gallery_ids
from faceodds.store.records import GalleryRecord


def write_gallery(
    archive: ArchiveWriter,
    connection: Reader,
    gallery: GalleryRecord,
    advance: Callable[[int], None],
) -> GalleryPart:
    """`advance` is told how many more people are done."""
    parts = 0
    for people in whole_people(connection, gallery.id):
        _write_people(archive, _part_name(gallery.id, parts), people)
        parts += 1
        advance(len(people))
    return GalleryPart(
        **vars(gallery), pgvector=gallery.id in coded_gallery_ids(connection), parts=parts
    )


def read_gallery(archive: ArchiveReader, gallery: GalleryPart) -> Iterator[list[NewPerson]]:
    people = faces = 0
    for part in range(gallery.parts):
        some = _read_people(archive, _part_name(gallery.id, part))
        people += len(some)
        faces += sum(len(person.faces) for person in some)
        yield some
    if (people, faces) != (gallery.people, gallery.faces):
        raise archive.damaged(f"the gallery {gallery.name} has not as many people as it should")


def _part_name(gallery_id: int, part: int) -> str:
    return f"galleries/{gallery_id}/{part}"


def _write_people(archive: ArchiveWriter, name: str, people: Sequence[NewPerson]) -> None:
    blobs: list[bytes] = []

    def described(face: NewFace) -> dict[str, Any]:
        its = pack(face.embedding), b"" if face.cues is None else pack(face.cues), face.crop or b""
        blobs.extend(its)
        return vars(face) | {"sizes": tuple(map(len, its))}

    records = [vars(person) | {"faces": list(map(described, person.faces))} for person in people]
    archive.add_json(f"{name}.json", list[PersonPart], records)
    archive.add_bytes(f"{name}.bin", b"".join(blobs))


def _read_people(archive: ArchiveReader, name: str) -> list[NewPerson]:
    records = archive.json(f"{name}.json", list[PersonPart])
    content = archive.bytes(f"{name}.bin")
    sizes = [face.sizes for person in records for face in person.faces]
    whole_numbers = all(size and not size % 4 + cues % 4 for size, cues, _ in sizes)
    if sum(map(sum, sizes)) != len(content) or not whole_numbers:
        raise archive.damaged(f"{name}.bin is not as {name}.json describes it")
    blobs = io.BytesIO(content)

    def filled(face: FacePart) -> NewFace:
        embedding, cues, crop = map(blobs.read, face.sizes)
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

    filled_in: list[dict[str, Any]] = [
        vars(one) | {"faces": list(map(filled, one.faces))} for one in records
    ]
    return [NewPerson(**fields) for fields in filled_in]
