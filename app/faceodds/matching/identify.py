"""Who is this?"""

from typing import NamedTuple

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import IdentifyCall, Scoring
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.faces.images.formats import has_more_frames
from faceodds.matching.inputs import read_probes
from faceodds.matching.scoring import check_measure, likeness_at, reason_against
from faceodds.results import Candidate, Identification, IdentifiedFace, Reason
from faceodds.store.faces import owners_of
from faceodds_model.decision import is_close_call, rank_people


class Found(NamedTuple):
    candidate: Candidate
    reason: Reason | None  # why they are no match


def identify(service: Service, caller: Caller, call: IdentifyCall) -> Identification:
    gallery = caller.gallery(call.gallery)
    check_measure(service.model, call.measure)
    probes = read_probes(service.probes, caller, call, call.face, call.min_face_size)
    faces = identify_probes(service, gallery, probes, call, call.limit)
    return Identification(
        model=service.model.name,
        measure=call.measure,
        faces=faces,
        first_frame_only=has_more_frames(call.image),
    )


def identify_probes(
    service: Service, gallery: OpenGallery, probes: list[Probe], scoring: Scoring, limit: int
) -> list[IdentifiedFace]:
    faces = [_identify_probe(service, gallery, probe, scoring, limit) for probe in probes]
    matches = (face.match for face in faces)
    decisions = [(m.person_id, m.face_id, True) if m else (None, None, False) for m in matches]
    gallery.record_decisions("identify", decisions)
    return faces


def _identify_probe(
    service: Service, gallery: OpenGallery, probe: Probe, scoring: Scoring, limit: int
) -> IdentifiedFace:
    def search_for(one: Probe) -> list[Found]:
        with service.metrics.timing("search"):
            return search(service, gallery, one, scoring, limit)

    found = search_for(probe)
    calibration, people = service.model.calibration[scoring.measure], gallery.index.people
    # The mirror image would double every probe's cost, and changes only close calls.
    if (
        probe.face is not None
        and found
        and is_close_call(calibration, found[0].candidate.false_match_rate, people)
    ):
        found = search_for(*service.probes.of_faces([probe.face], mirror=True))
    reason = found[0].reason if found else "empty_gallery"
    return IdentifiedFace(
        **vars(probe.seen),
        match=None if reason else found[0].candidate,
        reason=reason,
        candidates=[one.candidate for one in found],
    )


def search(
    service: Service, gallery: LiveGallery, probe: Probe, scoring: Scoring, limit: int
) -> list[Found]:
    """The best candidates, best first."""
    nearby = gallery.index.neighbourhood(probe.template, limit, scoring.measure)
    ranking = rank_people(
        service.model,
        scoring.measure,
        probe.template,
        nearby.templates,
        nearby.person_ids,
        gallery_people=nearby.gallery_people,
        cohort=nearby.cohort,
        limit=limit,
        max_false_match_rate=scoring.max_false_match_rate or gallery.max_false_match_rate,
    )
    face_ids = nearby.face_ids[ranking.rows].tolist()
    with service.database.read() as connection:
        owners = owners_of(connection, face_ids)
    # The store has the last word: somebody deleted or suspended since the catch-up drops out.
    return [
        Found(
            Candidate(**vars(likeness_at(ranking, place)), **vars(owner)),
            reason_against(ranking, place, usable=probe.usable),
        )
        for place, face_id in enumerate(face_ids)
        if (owner := owners.get(face_id))
    ]
