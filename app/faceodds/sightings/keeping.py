"""Add a photo's faces as sightings. The photo is read before the transaction opens."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from pydantic_core import to_json

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import PhotoCall, Scoring
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import NotFoundError
from faceodds.faces.images.formats import has_more_frames
from faceodds.matching.identify import identify_probes
from faceodds.matching.inputs import read_probes
from faceodds.matching.track import decide_track
from faceodds.process.allowance import current_allowance
from faceodds.records import Role
from faceodds.results import Box
from faceodds.sighting_calls import SightingCall, TrackSightingCall
from faceodds.sighting_records import AddedSightings
from faceodds.sightings.rivals import Rivals
from faceodds.store.faces import NewFace
from faceodds.store.groups import group_for_person
from faceodds.store.people import read_person
from faceodds.store.records import GalleryRecord
from faceodds.store.sighting_lists import sightings_of_photo
from faceodds.store.sightings import NewSighting, add_sightings, grow_group
from faceodds.store.sources import sourced_hash
from faceodds.store.write import Write
from faceodds_model.linkage import near_copies
from faceodds_model.vectors import Floats


@dataclass(frozen=True, eq=False)
class _Seen:
    face: NewFace
    box: Box | None
    person_id: str | None
    is_copy: bool  # of a larger face in the photo, as in a mirror


@dataclass(frozen=True, eq=False)
class PendingPhoto:
    """It is ready to store, and keeps no pixels, so a batch can hold many."""

    source: str
    seen_at: datetime | None
    photo_hash: int
    faces: list[_Seen]
    first_frame_only: bool


def open_to_add(caller: Caller, name: str) -> OpenGallery:
    gallery = caller.gallery(name)
    if not gallery.identify_keys_add_sightings:
        caller.require(Role.ENROLL, "Adding sightings to this gallery")
    return gallery


def prepare_sightings(
    service: Service, caller: Caller, gallery_name: str, call: SightingCall
) -> PendingPhoto:
    gallery = open_to_add(caller, gallery_name)
    probes = read_probes(service.probes, caller, call, call.face, call.min_face_size, mirror=True)
    photo_hash = sourced_hash(call.source, call.image or np.array(call.embedding).tobytes())
    seen = []
    originals = near_copies(service.model, [probe.template for probe in probes])
    people = _recognise(service, gallery, probes, originals)
    for place, (probe, person_id) in enumerate(zip(probes, people, strict=True)):
        face, described = probe.face, probe.seen
        crop = service.probes.pipeline.crop(face) if face and gallery.keep_crops else None
        current_allowance().hold(len(crop or b"") + probe.embedding.nbytes)
        cues = face.cues if face else None
        new = NewFace(probe.embedding, cues, described.quality, crop, photo_hash)
        seen.append(_Seen(new, described.box, person_id, is_copy=originals[place] != place))
    return PendingPhoto(call.source, call.seen_at, photo_hash, seen, has_more_frames(call.image))


def prepare_track(
    service: Service, caller: Caller, gallery_name: str, call: TrackSightingCall
) -> PendingPhoto:
    """One sighting, named as identify would name the track."""
    gallery, crop = open_to_add(caller, gallery_name), None
    track = decide_track(service, gallery, call, limit=1)
    answer, photo_hash = track.answer, sourced_hash(call.source, *call.images)
    if gallery.keep_crops:
        best = PhotoCall(image=call.images[answer.best_frame], is_crop=call.is_crop)
        crop = service.probes.pipeline.crop(*service.probes.find(best, call.face))
    face = NewFace(track.embedding, track.cues, answer.quality, crop, photo_hash)
    person_id = answer.match.person_id if answer.match else None
    template = service.model.project(track.embedding[None], track.cues[None])[0]
    if person_id and _has_rival(gallery, template, person_id):
        person_id = None
    seen = _Seen(face, answer.box, person_id, is_copy=False)
    return PendingPhoto(call.source, call.seen_at, photo_hash, [seen], first_frame_only=False)


def store_sightings(
    service: Service, caller: Caller, gallery_name: str, photos: Sequence[PendingPhoto]
) -> list[AddedSightings]:
    """One transaction for all."""
    gallery, source = open_to_add(caller, gallery_name), service.source
    may_read = caller.grant.role.covers(Role.ENROLL)
    outcomes = []
    with gallery.write() as (write, record):
        for photo in current_allowance().while_wanted(photos):
            kept = sightings_of_photo(write.connection, gallery.id, photo.photo_hash)
            if created := bool(photo.faces) and not kept:
                write.bind_encoder(source.reference, source.model.encoder_fingerprint)
                _store(write, record, photo)
                kept = sightings_of_photo(write.connection, gallery.id, photo.photo_hash)
            if not may_read:  # It learns no more than identify would tell.
                kept = [one.model_copy(update={"group_id": None}) for one in kept if created]
            outcome = AddedSightings(
                sightings=kept, created=created, first_frame_only=photo.first_frame_only
            )
            current_allowance().add_to_reply(len(to_json(outcome)))
            outcomes.append(outcome)
        if added := sum(len(one.sightings) for one in outcomes if one.created):
            write.audit("add_sightings", record.name, detail=str(added))
    return outcomes


def _recognise(
    service: Service, gallery: OpenGallery, probes: list[Probe], originals: list[int]
) -> list[str | None]:
    """Each face's person, by id. Nobody is two faces of a photo, unless one is the other's copy."""
    people: list[str | None] = [None] * len(probes)
    places = [place for place, probe in enumerate(probes) if probe.usable]
    if not places or not gallery.index.people:
        return people
    # They have had their mirror images, and a probe with no face gets no second look.
    bare = [Probe.of_template(probes[place].template) for place in places]
    identified = zip(places, identify_probes(service, gallery, bare, Scoring(), 1), strict=True)
    matches = [
        (place, face.match)
        for place, face in identified
        if face.match and not _has_rival(gallery, probes[place].template, face.match.person_id)
    ]
    claims: dict[str, int] = {}
    for place, match in sorted(matches, key=lambda one: -one[1].score):
        if claims.setdefault(match.person_id, originals[place]) == originals[place]:
            people[place] = match.person_id
    return people


def _has_rival(gallery: OpenGallery, face: Floats, person_id: str) -> bool:
    index = gallery.sighting_index()
    with gallery.read() as connection, suppress(NotFoundError):
        person = read_person(connection, gallery.id, person_id)
        return Rivals(connection, gallery.model, index).object_to(face, person.id)
    return True  # They have just been erased.


def _store(write: Write, gallery: GalleryRecord, photo: PendingPhoto) -> None:
    photo_id, new = write.new_id(), []
    for seen in photo.faces:
        group_id = _group_of(write, gallery, seen.person_id)
        new.append(
            NewSighting(
                seen.face,
                photo.source,
                photo.seen_at or write.now,
                seen.box,
                photo_id=write.new_id() if seen.is_copy else photo_id,
                group_id=group_id,
                recognised=group_id is not None,
            )
        )
        if group_id is not None:
            grow_group(write, group_id)
    add_sightings(write, gallery, new)


def _group_of(write: Write, gallery: GalleryRecord, person_id: str | None) -> int | None:
    if person_id is not None:
        with suppress(NotFoundError):  # They have just been erased.
            person = read_person(write.connection, gallery.id, person_id)
            return group_for_person(write, gallery.id, person.id)
    return None
