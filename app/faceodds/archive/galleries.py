"""A gallery's people, groups and sightings, into an archive and out, a thousand or so at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from faceodds.archive.blobs import read_faces, write_faces
from faceodds.archive.container import ArchiveReader, ArchiveWriter
from faceodds.archive.parts import GalleryPart, GroupPart, PersonPart, SightingPart
from faceodds.store.bulk import whole_people
from faceodds.store.database import Reader, contradictions_as
from faceodds.store.people import NewPerson
from faceodds.store.pgvector.codes import coded_gallery_ids
from faceodds.store.records import GalleryRecord
from faceodds.store.sighting_bulk import (
    DanglingReferenceError,
    WholeGroup,
    WholeSighting,
    whole_groups,
    whole_sightings,
)

_PEOPLE, _GROUPS, _SIGHTINGS = (
    f"galleries/{{}}/{folder}{{}}" for folder in ("", "groups/", "sightings/")
)


def work_in(galleries: Iterable[GalleryRecord | GalleryPart]) -> int:
    """What progress is counted in: people and sightings."""
    return sum(gallery.people + gallery.sightings for gallery in galleries)


def write_gallery(
    archive: ArchiveWriter,
    connection: Reader,
    gallery: GalleryRecord,
    advance: Callable[[int], None],
) -> GalleryPart:
    """`advance` is told how much more work is done."""
    parts = group_parts = sighting_parts = 0
    for people in whole_people(connection, gallery.id):
        _write_people(archive, _PEOPLE.format(gallery.id, parts), people)
        parts += 1
        advance(len(people))
    for groups in whole_groups(connection, gallery.id):
        archive.add_json(f"{_GROUPS.format(gallery.id, group_parts)}.json", list[GroupPart], groups)
        group_parts += 1
    for sightings in whole_sightings(connection, gallery.id):
        _write_sightings(archive, _SIGHTINGS.format(gallery.id, sighting_parts), sightings)
        sighting_parts += 1
        advance(len(sightings))
    return GalleryPart(
        **vars(gallery),
        pgvector=gallery.id in coded_gallery_ids(connection),
        parts=parts,
        group_parts=group_parts,
        sighting_parts=sighting_parts,
    )


def read_people(archive: ArchiveReader, gallery: GalleryPart) -> Iterator[list[NewPerson]]:
    people = faces = 0
    for part in range(gallery.parts):
        some = _read_people(archive, _PEOPLE.format(gallery.id, part))
        people += len(some)
        faces += sum(len(person.faces) for person in some)
        yield some
    if (people, faces) != (gallery.people, gallery.faces):
        raise archive.damaged(f"the gallery {gallery.name} has not as many people as it should")


def read_groups(archive: ArchiveReader, gallery: GalleryPart) -> Iterator[list[WholeGroup]]:
    for part in range(gallery.group_parts):
        records = archive.json(f"{_GROUPS.format(gallery.id, part)}.json", list[GroupPart])
        yield [WholeGroup(**vars(record)) for record in records]


def read_sightings(archive: ArchiveReader, gallery: GalleryPart) -> Iterator[list[WholeSighting]]:
    count = 0
    for part in range(gallery.sighting_parts):
        name = _SIGHTINGS.format(gallery.id, part)
        records = archive.json(f"{name}.json", list[SightingPart])
        faces = read_faces(archive, name, [record.face for record in records])
        count += len(records)
        yield [WholeSighting(**_with(record, face=next(faces))) for record in records]
    if count != gallery.sightings:
        raise archive.damaged(f"the gallery {gallery.name} has not as many sightings as it should")


@contextmanager
def storing_records_of(archive: ArchiveReader) -> Iterator[None]:
    """They come from outside, and may break the store's rules."""
    damaged = archive.damaged("its records contradict one another")
    try:
        with contradictions_as(damaged):
            yield
    except DanglingReferenceError:
        raise damaged from None


def _write_people(archive: ArchiveWriter, name: str, people: Sequence[NewPerson]) -> None:
    faces = write_faces(archive, name, [face for person in people for face in person.faces])
    records = [_with(person, faces=[*islice(faces, len(person.faces))]) for person in people]
    archive.add_json(f"{name}.json", list[PersonPart], records)


def _write_sightings(archive: ArchiveWriter, name: str, seen: Sequence[WholeSighting]) -> None:
    faces = write_faces(archive, name, [sighting.face for sighting in seen])
    records = [_with(sighting, face=next(faces)) for sighting in seen]
    archive.add_json(f"{name}.json", list[SightingPart], records)


def _read_people(archive: ArchiveReader, name: str) -> list[NewPerson]:
    records = archive.json(f"{name}.json", list[PersonPart])
    faces = read_faces(archive, name, [face for person in records for face in person.faces])
    return [NewPerson(**_with(one, faces=[*islice(faces, len(one.faces))])) for one in records]


def _with(record: object, **changes: object) -> dict[str, Any]:
    return vars(record) | changes
