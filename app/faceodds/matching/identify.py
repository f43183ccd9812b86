"""Who is this?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from faceodds.access.caller import Caller
from faceodds.access.gallery import Decision, OpenGallery
from faceodds.calls import IdentifyCall, Scoring
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.faces.images.formats import has_more_frames
from faceodds.matching.inputs import read_probes
from faceodds.matching.scoring import check_measure
from faceodds.matching.search import Search, search
from faceodds.process.allowance import current_allowance
from faceodds.results import Identification, IdentifiedFace
from faceodds.store.faces import Owner, owners_of
from faceodds_model.decision import is_close_call

# Of the reply's JSON, roughly: a face or a candidate, without its label and metadata.
_ENTRY_BYTES = 260
_OWNERS_PER_QUERY = 250


class SearchedPhoto(NamedTuple):
    measure: str
    faces: list[Search]
    first_frame_only: bool = False


def identify(service: Service, caller: Caller, call: IdentifyCall) -> Identification:
    gallery = caller.gallery(call.gallery)
    (identified,) = identify_photos(service, gallery, [search_photo(service, caller, call)])
    return identified


def search_photo(service: Service, caller: Caller, call: IdentifyCall) -> SearchedPhoto:
    gallery = caller.gallery(call.gallery)
    check_measure(service.model, call.measure)
    probes = read_probes(service.probes, caller, call, call.face, call.min_face_size)
    faces = _search_each(service, gallery, probes, call, call.limit)
    return SearchedPhoto(call.measure, faces, has_more_frames(call.image))


def identify_photos(
    service: Service, gallery: OpenGallery, photos: Sequence[SearchedPhoto]
) -> Iterator[Identification]:
    """Decides for all now, and builds each answer when it is asked for."""
    current_allowance().confirm()
    faces = [face for photo in photos for face in photo.faces]
    owners = _owners(gallery, faces)
    # Somebody who has lost their closest face may have others, and no rival may take their place.
    if stale := [face for face in faces if face.face_ids and face.face_ids[0] not in owners]:
        service.cache.catch_up()
    fresh = {face: face.again() for face in stale}
    owners |= _owners(gallery, list(fresh.values())) if fresh else {}
    gallery.record_decisions("identify", [_decision(fresh.get(one, one), owners) for one in faces])
    return (
        Identification(
            model=service.model.name,
            measure=photo.measure,
            faces=[_named(fresh.get(face, face), owners) for face in photo.faces],
            first_frame_only=photo.first_frame_only,
        )
        for photo in photos
    )


def identify_probes(
    service: Service, gallery: OpenGallery, probes: list[Probe], scoring: Scoring, limit: int
) -> list[IdentifiedFace]:
    photo = SearchedPhoto(scoring.measure, _search_each(service, gallery, probes, scoring, limit))
    return next(identify_photos(service, gallery, [photo])).faces


def _search_each(
    service: Service, gallery: OpenGallery, probes: list[Probe], scoring: Scoring, limit: int
) -> list[Search]:
    allowance, people = current_allowance(), gallery.index.people
    allowance.add_to_reply(len(probes) * (1 + min(limit, people)) * _ENTRY_BYTES)
    calibration = service.model.calibration[scoring.measure]

    def search_for(probe: Probe) -> Search:
        with service.metrics.timing("search"):
            return search(service.model, gallery, probe, scoring, limit)

    def with_second_look(probe: Probe) -> Search:
        found = search_for(probe)
        best = found.ranking.false_match_rates[:1]
        # The mirror image would double every probe's cost, and changes only close calls.
        if probe.face is not None and is_close_call(calibration, best, people).any():
            return search_for(service.probes.with_mirror(probe))
        return found

    return [with_second_look(probe) for probe in allowance.while_wanted(probes)]


def _owners(gallery: OpenGallery, faces: Sequence[Search]) -> dict[int, Owner]:
    """The store has the last word: whoever was deleted or suspended meanwhile drops out."""
    allowance = current_allowance()
    mentions = Counter(face_id for face in faces for face_id in face.face_ids)
    face_ids = list(mentions)
    owners: dict[int, Owner] = {}
    with gallery.read() as connection:
        for start in range(0, len(face_ids), _OWNERS_PER_QUERY):
            found = owners_of(connection, gallery.id, face_ids[start : start + _OWNERS_PER_QUERY])
            live = {face_id: owner for face_id, owner in found.items() if not owner.suspended}
            allowance.add_to_reply(
                sum(mentions[i] * len(to_json([o.person, o.metadata])) for i, o in live.items())
            )
            owners |= live
    return owners


def _places(face: Search, owners: dict[int, Owner]) -> Iterator[tuple[int, Owner]]:
    return ((place, owners[i]) for place, i in enumerate(face.face_ids) if i in owners)


def _decision(face: Search, owners: dict[int, Owner]) -> Decision:
    ranking, best = face.ranking, next(_places(face, owners), None)
    rate = ranking.false_match_rates.item(best[0]) if best else None
    if best is None or face.reason_at(best[0]):
        return Decision(False, None, None, rate, ranking.max_false_match_rate)
    return Decision(True, best[1].person_id, best[1].face_id, rate, ranking.max_false_match_rate)


def _named(face: Search, owners: dict[int, Owner]) -> IdentifiedFace:
    places = list(_places(face, owners))
    candidates = [face.candidate_at(*place) for place in places]
    reason = face.reason_at(places[0][0]) if places else "empty_gallery"
    return IdentifiedFace(
        **vars(face.seen),
        match=None if reason else candidates[0],
        reason=reason,
        candidates=candidates,
    )
