"""Our decisions, with a `similarity` for each."""

from uuid import UUID

from faceodds.access.caller import Caller
from faceodds.api.compreface.replies import ComparedEmbedding, NearSubject
from faceodds.api.compreface.route import gallery_of
from faceodds.api.compreface.similarity import similarity
from faceodds.calls import FaceCall, Scoring
from faceodds.limits import MAX_CANDIDATES
from faceodds.matching.identify import identify_probes
from faceodds.matching.probes import Probe, read_one_probe
from faceodds.matching.verify import judge
from faceodds.results import Verdict
from faceodds.store.embeddings import templates_of
from faceodds.store.faces import read_face, vectors_of
from faceodds.store.people import read_person
from faceodds_model.decision import default_false_match_rate


def nearest_subjects(caller: Caller, probes: list[Probe], count: int) -> list[list[NearSubject]]:
    gallery, limit = gallery_of(caller), min(count, MAX_CANDIDATES)
    faces = identify_probes(caller, gallery, probes, Scoring(), limit)
    max_rate = gallery.max_false_match_rate or default_false_match_rate(gallery.index.people)
    return [
        [
            NearSubject(
                subject=near.person,
                similarity=similarity(near.false_match_rate, max_rate, matched=near == face.match),
            )
            for near in face.candidates
        ]
        for face in faces
    ]


def against_example(caller: Caller, probes: list[Probe], image_id: UUID) -> list[NearSubject]:
    """Against that one face, not its person's others."""
    model, gallery = caller.service.model, gallery_of(caller)
    with caller.service.database.snapshot() as connection:
        face = read_face(connection, gallery.id, None, str(image_id))
        person = read_person(connection, gallery.id, face.person_id)
        template = templates_of(
            model, [v for v in vectors_of(connection, person) if v.id == face.id]
        )
    verdicts = [
        judge(model, probe, template, Scoring(), gallery, may_match=not person.suspended)[0]
        for probe in probes
    ]
    decisions = [(face.person_id, face.face_id, verdict.match) for verdict in verdicts]
    caller.record_decisions(gallery, "verify", decisions)
    return [NearSubject(subject=face.person, similarity=_of(verdict)) for verdict in verdicts]


def against_each(caller: Caller, source: Probe, targets: list[Probe]) -> list[float]:
    model = caller.service.model
    verdicts = [
        judge(model, source, target.template[None], Scoring(), None, may_match=target.usable)[0]
        for target in targets
    ]
    for verdict in verdicts:
        caller.service.metrics.decided("compare", matched=verdict.match)
    return [_of(verdict) for verdict in verdicts]


def probes_from(caller: Caller, embeddings: list[list[float]]) -> list[Probe]:
    """This API cannot name an encoder, so only the numbers themselves can be checked."""
    encoder = caller.service.model.encoder_fingerprint
    calls = (FaceCall(embedding=embedding, encoder=encoder) for embedding in embeddings)
    return [read_one_probe(caller, call, "only") for call in calls]


def best_first(embeddings: list[list[float]], values: list[float]) -> list[ComparedEmbedding]:
    compared = (
        ComparedEmbedding(embedding=embedding, similarity=value)
        for embedding, value in zip(embeddings, values, strict=True)
    )
    return sorted(compared, key=lambda one: -one.similarity)


def _of(verdict: Verdict) -> float:
    return similarity(verdict.false_match_rate, verdict.max_false_match_rate, matched=verdict.match)
