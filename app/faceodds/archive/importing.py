"""From an export into a store, which may be serving.

People gather in a gallery of a passing name, in short transactions that let other writers through.
It then takes its real name, or joins the gallery that has that name, in one step.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from faceodds.archive.container import ArchiveReader
from faceodds.archive.crop_encoder import CropEncoder, Unmovable, UnmovableFacesError
from faceodds.archive.galleries import read_gallery
from faceodds.archive.parts import ExportManifest, GalleryPart
from faceodds.engine.kept_weights import obtain_weights
from faceodds.engine.models import (
    FALLBACK_MODEL,
    ModelSource,
    adopt_model,
    model_in_use,
    note_choice,
)
from faceodds.errors import ConflictError
from faceodds.process.progress import OnProgress, counting
from faceodds.settings import Settings
from faceodds.store import galleries
from faceodds.store.bulk import ids_in_use
from faceodds.store.database import Database, Reader, contradictions_as
from faceodds.store.different_people import ArrivingPairs
from faceodds.store.faces import NewFace
from faceodds.store.people import NewPerson, add_people, first_taken_label
from faceodds.store.state import ModelChoice
from faceodds.store.write import Write
from faceodds_model.errors import ModelError
from faceodds_model.model import Model


@dataclass(frozen=True)
class Import:
    """`crops` is given if the export's embeddings are another encoder's."""

    archive: ArchiveReader
    gallery: GalleryPart
    name: str
    source: ModelSource
    crops: CropEncoder | None
    drop_unmovable: bool


def adopt_model_for(
    manifest: ExportManifest, database: Database, settings: Settings, *, reencode: bool
) -> tuple[ModelSource, CropEncoder | None]:
    """The `source` and `crops` of an `Import`."""
    # A new store takes the export's own model, unless it is asked to encode for a better one.
    is_upgraded = reencode and manifest.model == FALLBACK_MODEL
    wanted = None if is_upgraded else manifest.model
    source = model_in_use(settings, database, wanted)
    foreign = manifest.gallery.faces and manifest.encoder != source.model.encoder_fingerprint
    if foreign and not reencode:
        raise ConflictError(
            "wrong_encoder",
            f"The export's faces come from the model {manifest.model}, whose encoder is not that "
            f"of this store's {source.reference}. Add --reencode to encode them anew from their "
            "crops.",
        )
    crops = None
    if foreign or settings.weights_dir:
        weights_dir = obtain_weights(settings, source.model.encoder)
        crops = CropEncoder(source, weights_dir) if foreign else None
    adopt_model(database, source)
    note_choice(database, settings, ModelChoice.AUTOMATIC if foreign else manifest.model_choice)
    return source, crops


def import_gallery(database: Database, job: Import, on_progress: OnProgress) -> list[Unmovable]:
    """All or nothing. Gives the faces that were left out."""
    advance = counting(on_progress, "Importing people", job.gallery.people)
    dropped: list[Unmovable] = []
    pairs = ArrivingPairs()
    with _passing_gallery(database, job.gallery) as gallery_id:
        for people in read_gallery(job.archive, job.gallery):
            if job.crops:
                people = [*_reencoded(job.crops, job.gallery.name, people, dropped)]
            else:
                _check_embeddings(job.archive, job.source.model, people)
            with database.write() as write:
                pairs.arrived(write, people, _add(write, job, gallery_id, people))
            advance(len(people))
        if dropped and not job.drop_unmovable:
            raise UnmovableFacesError(dropped)
        on_progress("Putting the gallery in place", 0, None)
        with database.write() as write:
            _put_in_place(write, gallery_id, job.name)
    return dropped


@contextmanager
def _passing_gallery(database: Database, like: GalleryPart) -> Iterator[int]:
    settings = like.model_dump(include={"max_false_match_rate", "keep_crops", "audit_decisions"})
    with database.write() as write:
        gallery = galleries.create_gallery(write, f"importing-{secrets.token_hex(4)}", **settings)
    try:
        yield gallery.id
    except BaseException:
        with database.write() as write:
            # By name: an interruption may have come just after it was put in place.
            if left := galleries.find_gallery(write.connection, gallery.name):
                galleries.delete_gallery(write, left)
        raise


def _reencoded(
    crops: CropEncoder, gallery: str, people: Sequence[NewPerson], dropped: list[Unmovable]
) -> Iterator[NewPerson]:
    outcomes = iter(crops.encode([face.crop for person in people for face in person.faces]))
    for person in people:
        faces = []
        for face, outcome in zip(person.faces, outcomes, strict=False):
            if isinstance(outcome, NewFace):
                kept = {name: vars(face)[name] for name in ("photo_hash", "uuid", "created_at")}
                faces.append(replace(outcome, **kept))
            else:
                dropped.append(
                    Unmovable(gallery, person.label, str(person.uuid), str(face.uuid), outcome)
                )
        yield replace(person, faces=faces)


def _check_embeddings(archive: ArchiveReader, model: Model, people: Sequence[NewPerson]) -> None:
    """A face that cannot be projected would stop the service from loading the gallery."""
    faces = [face for person in people for face in person.faces]
    cues = [face.cues for face in faces if face.cues is not None]
    try:
        if faces:
            embeddings = np.stack([face.embedding for face in faces])
            model.check_features(embeddings)
            if cues:
                model.project(embeddings[: len(cues)], np.stack(cues))
    except (ModelError, ValueError):
        raise archive.damaged("it holds features that its encoder cannot have made") from None


def _add(write: Write, job: Import, gallery_id: int, people: Sequence[NewPerson]) -> list[int]:
    connection, labels = write.connection, [person.label for person in people]
    if len(set(labels)) < len(labels) or first_taken_label(connection, gallery_id, labels):
        raise job.archive.damaged("two of its people have the same label")
    target = galleries.find_gallery(connection, job.name)
    if target and (taken := first_taken_label(connection, target.id, labels)):
        raise ConflictError(
            "person_exists",
            f"The gallery {job.name} and the export both have somebody labelled {taken!r}. "
            "Name another gallery with --gallery.",
        )
    if any(person.faces for person in people):
        write.bind_encoder(job.source.reference, job.source.model.encoder_fingerprint)
    gallery = galleries.read_gallery(connection, gallery_id)
    with contradictions_as(job.archive.damaged("two of its records have the same id")):
        return add_people(write, gallery, _with_free_ids(connection, people))


def _with_free_ids(connection: Reader, people: Sequence[NewPerson]) -> list[NewPerson]:
    """The ids that callers see are kept, unless the store uses them already."""
    used = ids_in_use(connection, people)
    return [
        replace(
            person,
            id=None,
            uuid=None if person.uuid in used else person.uuid,
            faces=[
                replace(face, id=None, uuid=None if face.uuid in used else face.uuid)
                for face in person.faces
            ],
        )
        for person in people
    ]


def _put_in_place(write: Write, gallery_id: int, name: str) -> None:
    imported = galleries.read_gallery(write.connection, gallery_id)
    target = galleries.find_gallery(write.connection, name)
    if target is None:
        galleries.update_gallery(write, imported, {"name": name})
    else:
        # An untouched default gallery must not hold these people to a looser rate than they had.
        if not target.people and target.max_false_match_rate is None:
            rate = {"max_false_match_rate": imported.max_false_match_rate}
            galleries.update_gallery(write, target, rate)
        galleries.merge_galleries(write, target, imported)
    write.audit("import_gallery", name, detail=imported.name)
