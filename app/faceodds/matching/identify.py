"""Who is this?"""

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import IdentifyCall, Scoring
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.faces.images.formats import has_more_frames
from faceodds.matching.inputs import read_probes
from faceodds.matching.scoring import check_measure, likeness_at
from faceodds.results import Candidate, Identification, IdentifiedFace
from faceodds.store.embeddings import Vector
from faceodds.store.faces import owners_of
from faceodds_model.decision import is_close_call, rank_people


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
    def search_for(one: Probe) -> tuple[list[Candidate], float]:
        with service.metrics.timing("search"):
            return search(service, gallery, one.template, scoring, limit)

    candidates, max_rate = search_for(probe)
    # The mirror image would double every probe's cost, and changes only close calls.
    if (
        probe.face is not None
        and candidates
        and is_close_call(candidates[0].false_match_rate, gallery.index.people)
    ):
        candidates, max_rate = search_for(*service.probes.of_faces([probe.face], mirror=True))
    matched = probe.usable and candidates and candidates[0].false_match_rate <= max_rate
    return IdentifiedFace(
        **vars(probe.seen), match=candidates[0] if matched else None, candidates=candidates
    )


def search(
    service: Service, gallery: LiveGallery, template: Vector, scoring: Scoring, limit: int
) -> tuple[list[Candidate], float]:
    """The best candidates, and the false-match rate that a match is held to."""
    nearby = gallery.index.neighbourhood(template, limit, scoring.measure)
    ranking = rank_people(
        service.model,
        scoring.measure,
        template,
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
    candidates = [
        Candidate(**vars(likeness_at(ranking, place)), **vars(owner))
        for place, face_id in enumerate(face_ids)
        if (owner := owners.get(face_id))
    ]
    return candidates, ranking.max_false_match_rate
