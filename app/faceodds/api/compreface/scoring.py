"""Our decisions, with a `similarity` for each."""

from uuid import UUID

from faceodds.api.compreface.replies import ComparedEmbedding, NearSubject
from faceodds.api.compreface.similarity import similarity
from faceodds.api.compreface.uploads import Upload
from faceodds.calls import FaceCall, Scoring
from faceodds.engine.probes import Probe
from faceodds.limits import MAX_CANDIDATES
from faceodds.matching.identify import identify_probes
from faceodds.matching.inputs import read_one_probe
from faceodds.matching.verify import compare_probes, verify_against_face
from faceodds.results import Verdict
from faceodds_model.decision import default_false_match_rate


def nearest_subjects(upload: Upload, probes: list[Probe], count: int) -> list[list[NearSubject]]:
    gallery, limit = upload.caller.own_gallery(), min(count, MAX_CANDIDATES)
    faces = identify_probes(upload.service, gallery, probes, Scoring(), limit)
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


def against_example(upload: Upload, probes: list[Probe], image_id: UUID) -> list[NearSubject]:
    gallery = upload.caller.own_gallery()
    label, verdicts = verify_against_face(upload.service, gallery, probes, str(image_id))
    return [NearSubject(subject=label, similarity=_of(verdict)) for verdict in verdicts]


def against_each(upload: Upload, source: Probe, targets: list[Probe]) -> list[float]:
    return [_of(compare_probes(upload.service, source, target, Scoring())) for target in targets]


def probes_from(upload: Upload, embeddings: list[list[float]]) -> list[Probe]:
    """This API cannot name an encoder, so only the numbers themselves can be checked."""
    encoder = upload.service.model.encoder_fingerprint
    calls = (FaceCall(embedding=embedding, encoder=encoder) for embedding in embeddings)
    return [read_one_probe(upload.service.probes, upload.caller, call, "only") for call in calls]


def best_first(embeddings: list[list[float]], values: list[float]) -> list[ComparedEmbedding]:
    compared = (
        ComparedEmbedding(embedding=embedding, similarity=value)
        for embedding, value in zip(embeddings, values, strict=True)
    )
    return sorted(compared, key=lambda one: -one.similarity)


def _of(verdict: Verdict) -> float:
    return similarity(verdict.false_match_rate, verdict.max_false_match_rate, matched=verdict.match)
