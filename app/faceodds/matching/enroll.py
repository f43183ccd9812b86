"""Add faces to people. The slow part, reading the photo, is done before the transaction opens."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import EnrollCall
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import ConflictError, Hint, InvalidInputError
from faceodds.matching.also_matches import other_match, search_for_others
from faceodds.matching.inputs import read_one_probe
from faceodds.matching.intake import Enrollee, FindPerson, Intake
from faceodds.matching.search import Search
from faceodds.matching.unique_face import UniqueFaces
from faceodds.process.allowance import current_allowance
from faceodds.results import Enrollment, SeenFace
from faceodds.store.compreface import person_named
from faceodds.store.embeddings import Vector
from faceodds.store.faces import (
    NewFace,
    check_room_for_faces,
)
from faceodds.store.people import person_labelled
from faceodds.store.records import PersonRecord
from faceodds_model.decision import is_someone_else
from faceodds_model.model import Model


@dataclass(frozen=True, eq=False)
class Pending:
    """A face that is ready to store. It keeps no pixels, so a batch can hold many."""

    call: EnrollCall
    seen: SeenFace
    face: NewFace
    template: Vector
    nearest: Search | None = None  # None if it can match nobody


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
    pending = read_enrollment(service, caller, call)
    return with_nearest(caller.gallery(call.gallery), [pending])[0]


def with_nearest(gallery: OpenGallery, pending: Sequence[Pending]) -> list[Pending]:
    found = search_for_others(gallery.model, gallery, np.array([one.template for one in pending]))
    return [
        replace(one, nearest=nearest) if nearest else one
        for one, nearest in zip(pending, found, strict=True)
    ]


def read_enrollment(service: Service, caller: Caller, call: EnrollCall) -> Pending:
    """It must still go through `with_nearest`, which is quicker for many at once."""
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
        intake = Intake(write, record, source.model, [one.call.person for one in pending], find)
        for one in current_allowance().while_wanted(pending):
            try:
                person, face_id, created = _take(intake, source.model, one, unique)
            except ConflictError as refusal:
                outcomes.append(refusal)
                continue
            outcomes.append(
                Enrollment(
                    **vars(one.seen),
                    person=person.label,
                    person_id=person.uuid,
                    face_id=face_id,
                    created=created,
                    also_matches=other_match(write.connection, record.id, person.uuid, one.nearest),
                )
            )
        intake.store()
    return outcomes


def _take(
    intake: Intake, model: Model, pending: Pending, unique: UniqueFaces | None
) -> tuple[PersonRecord, str, bool]:
    """The person, the face's id, and whether the face is new."""
    call, probe = pending.call, Probe.of_template(pending.template)
    person = intake.find(call.person)
    known = person.same_face(pending.face) if person else None
    if known is None:
        if unique and call.unique_face:
            unique.check(probe, person.record if person else None)
        if person:
            _check_belongs(model, pending, person)
    person = person or intake.add_person(call.person)
    if call.metadata is not None:
        person.metadata = call.metadata
    if known:
        return person.record, known, False
    if unique:
        unique.note(probe, person.record)
    return person.record, intake.add_face(person, pending.face, pending.template), True


def _photo_hash(call: EnrollCall) -> int | None:
    """Of the photo and the choice of its face. Short, as it is compared within one person."""
    if call.image is None:
        return None
    choice = repr((call.face == "central", call.eyes, call.is_crop)).encode()
    return zlib.crc32(choice, zlib.crc32(call.image))


def _check_belongs(model: Model, pending: Pending, person: Enrollee) -> None:
    check_room_for_faces(len(person.templates) + 1)
    if not pending.call.force and is_someone_else(model, pending.template, person.templates):
        raise ConflictError(
            "not_this_person",
            "The face is clearly not that of the person enrolled under this label. Check the label",
            hint=Hint.FORCE,
        )
