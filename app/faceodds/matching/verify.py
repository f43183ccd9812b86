"""One against one: is this that person, and do these two photos show one person?"""

import numpy as np

from faceodds.access.caller import Caller
from faceodds.access.gallery import Decision, OpenGallery
from faceodds.calls import CompareCall, Scoring, VerifyCall
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import ConflictError, InvalidInputError, NotFoundError
from faceodds.matching.inputs import read_one_probe
from faceodds.matching.scoring import check_measure, likeness_at, reason_against
from faceodds.process.allowance import current_allowance
from faceodds.results import Comparison, Evidence, Explanation, Verdict, Verification
from faceodds.store.database import Reader
from faceodds.store.embeddings import Vector, templates_of
from faceodds.store.faces import faces_of, read_face
from faceodds.store.people import person_labelled, read_person
from faceodds.store.records import PersonRecord
from faceodds_model.decision import needed_score, rank_people
from faceodds_model.measures.optimal import Optimal
from faceodds_model.model import Model


def verify(service: Service, caller: Caller, call: VerifyCall) -> Verification:
    model = service.model
    gallery = caller.gallery(call.gallery)
    check_measure(model, call.measure)
    with gallery.read() as connection:
        _person_to_verify(connection, gallery, call.person)  # Before the photo's cost is paid.
    probe = read_one_probe(service.probes, caller, call, call.face)
    current_allowance().confirm()
    with gallery.snapshot() as connection:
        person = _person_to_verify(connection, gallery, call.person)
        faces = faces_of(connection, person)
    verdict, closest = _judge(
        model, probe, templates_of(model, faces), call, gallery, suspended=person.suspended
    )
    face_id = faces[closest].uuid
    gallery.record_decisions("verify", [_decision(verdict, person, face_id)])
    return Verification(**vars(verdict), person_id=person.uuid, face_id=face_id)


def verify_against_face(
    service: Service, gallery: OpenGallery, probes: list[Probe], face_id: str
) -> tuple[str, list[Verdict]]:
    """Against that one face, not its person's others. Gives that person's label too."""
    model = service.model
    current_allowance().confirm()
    with gallery.snapshot() as connection:
        face = read_face(connection, gallery.id, None, face_id)
        person = read_person(connection, gallery.id, face.person_id)
        template = templates_of(
            model, [f for f in faces_of(connection, person) if f.uuid == face_id]
        )
    verdicts = [
        _judge(model, probe, template, Scoring(), gallery, suspended=person.suspended)[0]
        for probe in probes
    ]
    gallery.record_decisions("verify", [_decision(one, person, face_id) for one in verdicts])
    return person.label, verdicts


def compare(service: Service, caller: Caller, call: CompareCall) -> Comparison:
    model = service.model
    check_measure(model, call.measure)
    probe = read_one_probe(service.probes, caller, call, call.face, "`image`")
    other = read_one_probe(service.probes, caller, call.second, call.face, "`other`")
    verdict = compare_probes(service, probe, other, call)
    explanation = _explain(model, verdict, probe, other) if call.explain else None
    return Comparison(**vars(verdict), other=other.seen, explanation=explanation)


def compare_probes(service: Service, probe: Probe, other: Probe, scoring: Scoring) -> Verdict:
    verdict, _ = _judge(
        service.model, probe, other.template[None], scoring, None, usable=other.usable
    )
    service.metrics.decided("compare", matched=verdict.match)
    return verdict


def _person_to_verify(connection: Reader, gallery: OpenGallery, label: str) -> PersonRecord:
    person = person_labelled(connection, gallery.id, label)
    if person is None:
        raise NotFoundError(
            "unknown_person",
            f"The gallery {gallery.name} has no person with that label (case counts).",
        )
    if not person.faces:
        raise ConflictError("person_has_no_faces", "That person has no faces to verify against.")
    return person


def _decision(verdict: Verdict, person: PersonRecord, face_id: str) -> Decision:
    rates = verdict.false_match_rate, verdict.max_false_match_rate
    return Decision(verdict.match, person.uuid, face_id, *rates)


def _judge(
    model: Model,
    probe: Probe,
    templates: Vector,
    scoring: Scoring,
    gallery: LiveGallery | None,
    *,
    usable: bool = True,
    suspended: bool = False,
) -> tuple[Verdict, int]:
    """The verdict on one person's templates, and which of them is closest to the probe."""
    gallery_rate = gallery.max_false_match_rate if gallery else None
    ranking = rank_people(
        model,
        scoring.measure,
        probe.template,
        templates,
        np.zeros(len(templates), np.int64),
        gallery_people=1,
        cohort=gallery.index.cohort if gallery else None,
        limit=1,
        max_false_match_rate=scoring.max_false_match_rate or gallery_rate,
    )
    reason = reason_against(ranking, 0, usable=usable and probe.usable, suspended=suspended)
    verdict = Verdict(
        **vars(probe.seen),
        **vars(likeness_at(ranking, 0)),
        model=model.name,
        measure=scoring.measure,
        match=reason is None,
        reason=reason,
        max_false_match_rate=ranking.max_false_match_rate,
    )
    return verdict, ranking.rows.item(0)


def _explain(model: Model, verdict: Verdict, probe: Probe, other: Probe) -> Explanation:
    name, max_rate = verdict.measure, verdict.max_false_match_rate
    measure = model.measures[name]
    if not isinstance(measure, Optimal):
        raise InvalidInputError(
            "no_explanation", f"{name} is not a sum of terms. Only the optimal measures explain."
        )
    found = measure.explain(probe.template, other.template)
    return Explanation(
        intercept=found.intercept,
        terms=[
            Evidence(name=t.name, distance=t.value, log_odds=t.contribution) for t in found.terms
        ],
        needed_score=needed_score(model, name, probe.template, other.template, max_rate),
    )
