"""An export's records on their way into a store: checked, encoded if need be, and given ids."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np

from faceodds.archive.container import ArchiveReader
from faceodds.archive.crop_encoder import CropEncoder
from faceodds.archive.galleries import storing_records_of
from faceodds.archive.parts import GalleryPart
from faceodds.archive.unmovable import Unmovable, UnmovableFace, UnmovableSighting
from faceodds.engine.models import ModelSource
from faceodds.errors import ConflictError
from faceodds.store import galleries
from faceodds.store.bulk import NamedTable, uuids_in_use
from faceodds.store.database import Database, Reader
from faceodds.store.different_people import ArrivingPairs
from faceodds.store.faces import NewFace
from faceodds.store.people import NewPerson, add_people, first_taken_label
from faceodds.store.records import GalleryRecord
from faceodds.store.sighting_bulk import (
    WholeGroup,
    WholeSighting,
    fill_groups,
    fill_sightings,
    first_known_source,
)
from faceodds.store.write import Write
from faceodds_model.errors import ModelError


@dataclass(frozen=True)
class Import:
    """`crops` is given if the export's embeddings are another encoder's."""

    archive: ArchiveReader
    gallery: GalleryPart
    name: str
    source: ModelSource
    crops: CropEncoder | None
    drop_unmovable: bool


class Arrival:
    """Fills one gallery: with people, then groups, then sightings. Each call is a transaction."""

    def __init__(self, database: Database, job: Import, gallery_id: int) -> None:
        self.dropped = Unmovable()
        self._database, self._job, self._gallery_id = database, job, gallery_id
        self._pairs = ArrivingPairs()
        self._salt = secrets.token_bytes(16)

    def add_people(self, archived: Sequence[NewPerson]) -> None:
        outcomes = self._encoded([face for person in archived for face in person.faces])
        people = [replace(one, faces=[*self._faces_of(one, outcomes)]) for one in archived]
        faces = [face for person in people for face in person.faces]
        with self._writing(has_embeddings=bool(faces)) as (write, gallery):
            self._check_labels(write.connection, [person.label for person in people])
            free = self._free_uuids(write, "people", (person.uuid for person in people))
            free |= self._free_uuids(write, "faces", (face.uuid for face in faces))
            renamed = [
                replace(
                    person,
                    id=None,
                    uuid=free[person.uuid],
                    faces=[replace(face, id=None, uuid=free[face.uuid]) for face in person.faces],
                )
                for person in people
            ]
            self._pairs.arrived(write, people, add_people(write, gallery, renamed))

    def add_groups(self, groups: Sequence[WholeGroup]) -> None:
        with self._writing(has_embeddings=False) as (write, gallery):
            free = self._free_uuids(write, "groups", (group.uuid for group in groups))
            renamed = [replace(group, id=write.new_id(), uuid=free[group.uuid]) for group in groups]
            fill_groups(write, gallery.id, renamed, self._stand_in)

    def add_sightings(self, archived: Sequence[WholeSighting]) -> None:
        seen = list(self._movable(archived))
        with self._writing(has_embeddings=bool(seen)) as (write, gallery):
            self._check_photos(write.connection, seen)
            free = self._free_uuids(write, "sightings", (one.face.uuid for one in seen))
            photo_ids: dict[int, int] = defaultdict(write.new_id)
            renamed = [
                replace(
                    one,
                    face=replace(one.face, id=write.new_id(), uuid=free[one.face.uuid]),
                    photo_id=photo_ids[one.photo_id],
                )
                for one in seen
            ]
            fill_sightings(write, gallery, renamed, self._stand_in)

    @contextmanager
    def _writing(self, *, has_embeddings: bool) -> Iterator[tuple[Write, GalleryRecord]]:
        source = self._job.source
        with self._database.write() as write, storing_records_of(self._job.archive):
            if has_embeddings:
                write.bind_encoder(source.reference, source.model.encoder_fingerprint)
            yield write, galleries.read_gallery(write.connection, self._gallery_id)

    def _encoded(self, faces: Sequence[NewFace]) -> Iterator[NewFace | str]:
        """Each as this store's encoder has it, or the reason why it cannot."""
        if self._job.crops is None:
            self._check_embeddings(faces)
            return iter(faces)
        outcomes = self._job.crops.encode([face.crop for face in faces])
        return (
            replace(old, embedding=new.embedding, cues=new.cues, quality=new.quality)
            if isinstance(new, NewFace)
            else new
            for old, new in zip(faces, outcomes, strict=True)
        )

    def _faces_of(self, person: NewPerson, outcomes: Iterator[NewFace | str]) -> Iterator[NewFace]:
        for face, outcome in zip(person.faces, outcomes, strict=False):
            if isinstance(outcome, NewFace):
                yield outcome
            else:
                whose = self._job.gallery.name, person.label, str(person.uuid)
                self.dropped.faces.append(UnmovableFace(*whose, str(face.uuid), outcome))

    def _movable(self, seen: Sequence[WholeSighting]) -> Iterator[WholeSighting]:
        for one, outcome in zip(seen, self._encoded([one.face for one in seen]), strict=True):
            if isinstance(outcome, NewFace):
                yield replace(one, face=outcome)
            else:
                where = self._job.gallery.name, one.source
                self.dropped.add_sighting(UnmovableSighting(*where, str(one.face.uuid), outcome))

    def _free_uuids(
        self, write: Write, table: NamedTable, uuids: Iterable[str | None]
    ) -> dict[str | None, str]:
        """The ids that callers see are kept, unless the store uses them already."""
        wanted = [str(uuid) for uuid in uuids]
        used = uuids_in_use(write.connection, table, wanted)
        return {uuid: self._stand_in(uuid) if uuid in used else uuid for uuid in wanted}

    def _stand_in(self, uuid: str) -> str:
        """Random, yet the same each time, so that later records find it without a map."""
        digest = hashlib.blake2b(uuid.encode(), digest_size=16, key=self._salt).digest()
        return str(UUID(bytes=digest, version=4))

    def _check_embeddings(self, faces: Sequence[NewFace]) -> None:
        """A face that cannot be projected would stop the service from loading the gallery."""
        model, cues = self._job.source.model, [one.cues for one in faces if one.cues is not None]
        try:
            if faces:
                embeddings = np.stack([face.embedding for face in faces])
                model.check_features(embeddings)
                if cues:
                    model.project(embeddings[: len(cues)], np.stack(cues))
        except (ModelError, ValueError):
            how = "it holds features that its encoder cannot have made"
            raise self._job.archive.damaged(how) from None

    def _check_labels(self, connection: Reader, labels: Sequence[str]) -> None:
        is_repeated = len(set(labels)) < len(labels)
        if is_repeated or first_taken_label(connection, self._gallery_id, labels):
            raise self._job.archive.damaged("two of its people have the same label")
        target = galleries.find_gallery(connection, self._job.name)
        if target and (taken := first_taken_label(connection, target.id, labels)):
            raise self._clash("person_exists", f"somebody labelled {taken!r}")

    def _check_photos(self, connection: Reader, seen: Sequence[WholeSighting]) -> None:
        target = galleries.find_gallery(connection, self._job.name)
        if target and (source := first_known_source(connection, target.id, seen)):
            raise self._clash("sighting_exists", f"sightings of the photo {source!r}")

    def _clash(self, code: str, what: str) -> ConflictError:
        return ConflictError(
            code,
            f"The gallery {self._job.name} and the export both have {what}. "
            "Name another gallery with --gallery.",
        )
