"""Add faces to people. The slow part, reading the photo, is done before the transaction opens."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import EnrollCall, Scoring
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import ConflictError, Hint, InvalidInputError
from faceodds.matching.inputs import read_one_probe
from faceodds.matching.search import Search, search
from faceodds.matching.unique_face import UniqueFaces
from faceodds.process.allowance import current_allowance
from faceodds.results import Candidate, Enrollment, SeenFace
from faceodds.store.compreface import person_named
from faceodds.store.database import Reader
from faceodds.store.embeddings import Vector, pack, templates_of
from faceodds.store.faces import (
    EnrolledFace,
    NewFace,
    add_face,
    check_room_for_faces,
    faces_of,
)
from faceodds.store.people import create_person, person_labelled, update_person
from faceodds.store.records import GalleryRecord, PersonRecord
from faceodds.store.write import Write
from faceodds_model.decision import is_someone_else
from faceodds_model.model import Model

# How many people are looked at for `also_matches`.
_NEAREST = 10

# Whom a label stands for in a gallery. It is asked within the transaction.
FindPerson = Callable[[Reader, int, str], PersonRecord | None]


@dataclass(frozen=True, eq=False)
class Pending:
    """A face that is ready to store. It keeps no pixels, so a batch can hold many."""

    call: EnrollCall
    seen: SeenFace
    face: NewFace
    template: Vector
    nearest: Search


def finish_enrollment(
    service: Service, caller: Caller, pending: Pending, find: FindPerson = person_labelled
) -> Enrollment:
    (outcome,) = store_enrollments(service, caller.gallery(pending.call.gallery), [pending], find)
    if isinstance(outcome, ConflictError):
        raise outcome
    return outcome


def finish_example(service: Service, caller: Caller, pending: Pending) -> Enrollment:
    """As CompreFace has it: a label in another case is the same person's."""
    return finish_enrollment(service, caller, pending, person_named)


def prepare_enrollment(service: Service, caller: Caller, call: EnrollCall) -> Pending:
    gallery = caller.gallery(call.gallery)
    probe = read_one_probe(service.probes, caller, call, call.face)
    seen, face = probe.seen, probe.face
    if face and call.check_quality and not face.quality.enrollable:
        reasons = ", ".join(face.quality.reasons).replace("_", " ") or "hardly a face"
        raise InvalidInputError(
            "poor_quality",
            f"The face would attract strangers: it is {reasons}. Use a better photo",
            hint=Hint.SKIP_QUALITY,
        )
    return Pending(
        call=call.model_copy(update={"image": None, "embedding": None}),
        seen=seen,
        face=NewFace(
            embedding=probe.embedding,
            cues=face.cues if face else None,
            quality=seen.quality,
            crop=service.probes.pipeline.crop(face) if face and gallery.keep_crops else None,
            photo_hash=_photo_hash(call),
        ),
        template=probe.template,
        nearest=search(service.model, gallery, probe, Scoring(), _NEAREST, with_suspended=True),
    )


def store_enrollments(
    service: Service,
    gallery: OpenGallery,
    pending: Sequence[Pending],
    find: FindPerson = person_labelled,
) -> list[Enrollment | ConflictError]:
    """One transaction for all. A face that is refused changes nothing and stops no other."""
    source = service.source
    outcomes: list[Enrollment | ConflictError] = []
    is_checked = any(one.call.unique_face for one in pending)
    unique = UniqueFaces(service, gallery) if is_checked else None
    with gallery.write() as (write, record):
        write.bind_encoder(source.reference, source.model.encoder_fingerprint)
        for one in current_allowance().while_wanted(pending):
            try:
                outcomes.append(_store(write, record, source.model, one, find, unique))
            except ConflictError as refusal:
                outcomes.append(refusal)
    return outcomes


def _store(
    write: Write,
    gallery: GalleryRecord,
    model: Model,
    pending: Pending,
    find: FindPerson,
    unique: UniqueFaces | None,
) -> Enrollment:
    call, probe = pending.call, Probe(None, pending.face.embedding, pending.template)
    person = find(write.connection, gallery.id, call.person)
    theirs = faces_of(write.connection, person) if person else ()
    face_id = _same_face(pending.face, theirs)
    if unique and call.unique_face and face_id is None:
        unique.check(probe, person)
    if person is None:
        person = create_person(write, gallery, call.person, call.metadata)
    else:
        if face_id is None:
            _check_belongs(model, pending, theirs)
        update_person(write, gallery, person, metadata=call.metadata)
    if unique and face_id is None:
        unique.note(probe, person)
    return Enrollment(
        **vars(pending.seen),
        person=person.label,
        person_id=person.uuid,
        face_id=face_id or add_face(write, gallery, person, pending.face),
        created=face_id is None,
        also_matches=other_match(write.connection, gallery, person, pending.nearest),
    )


def other_match(
    connection: Reader, gallery: GalleryRecord, person: PersonRecord, nearest: Search
) -> Candidate | None:
    matches = nearest.matches(connection, gallery.id)
    others = (one for one in matches if one.person_id != person.uuid)
    return max(others, key=lambda one: one.suspended, default=None)


def _photo_hash(call: EnrollCall) -> int | None:
    """Of the photo and the choice of its face. Short, as it is compared within one person."""
    if call.image is None:
        return None
    choice = repr((call.face == "central", call.eyes, call.is_crop)).encode()
    return zlib.crc32(choice, zlib.crc32(call.image))


def _same_face(new: NewFace, theirs: Sequence[EnrolledFace]) -> str | None:
    """The embedding alone would not do: it changes with the model, and with the processor."""
    embedding = pack(new.embedding)
    for face in theirs:
        if face.embedding == embedding or (new.photo_hash and face.photo_hash == new.photo_hash):
            return face.uuid
    return None


def _check_belongs(model: Model, pending: Pending, theirs: Sequence[EnrolledFace]) -> None:
    check_room_for_faces(len(theirs) + 1)
    if pending.call.force:
        return
    if is_someone_else(model, pending.template, templates_of(model, theirs)):
        raise ConflictError(
            "not_this_person",
            "The face is clearly not that of the person enrolled under this label. Check the label",
            hint=Hint.FORCE,
        )
