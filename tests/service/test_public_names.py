"""Every Python name that a release's docs have shown. Programs rely on them, so none may move."""

import inspect
from dataclasses import fields
from pkgutil import resolve_name

import pytest

from faceodds import Client, errors

# In brackets are the parameters that the docs name, with `=` if only as keywords.
CALLABLES = {
    "faceodds": """
        Client(url,api_key,gallery=,data_dir=,timeout=,retry_for=,tls=) Embedding() FaceoddsError()
        Entry(person,photo)
    """,
    "faceodds_model.estimator": """
        Matcher() Matcher.fit() Matcher.pair_score() Matcher.rank() Matcher.score_matrix()
        Matcher.set_params()
    """,
    "faceodds_model.model": "Model.project() Model.save()",
    "faceodds_model.evaluation.faces": "Faces.of_templates() Scored()",
    "faceodds_model.evaluation.summary": "evaluate(sizes=,faces_each=,seed=)",
}
CLIENT_CALLS = """
    enroll(person,photo) identify(photo) verify(person,photo) compare(photo,other) detect(photo)
    embed(photo) enroll_many(entries,parallel=) enroll_each(entries,parallel=)
    identify_each(photos,parallel=) health() model() metrics() audit(gallery) in_gallery()
    people.list(search) people.find(label) people.get(person_id) people.delete(person_id)
    people.update(person_id,person=,metadata=,suspended=) people.merge(person_id,into=)
    faces.list(person_id) faces.get(person_id,face_id) faces.crop(person_id,face_id)
    faces.move(person_id,face_id,to=) faces.delete(person_id,face_id)
    galleries.list() galleries.create(name) galleries.get() galleries.update()
    galleries.merge(into=) galleries.delete()
    checks.start(max_false_pairs) checks.list() checks.wait(check_id) checks.get(check_id)
    checks.duplicates(check_id) checks.misfits(check_id) checks.delete(check_id)
    keys.list() keys.create(name,role=,galleries=,rate_limit=) keys.own() keys.revoke(key_id)
"""
REPLY_TYPES = {
    "faceodds.results": """
        Batch Box Candidate Comparison DetectedFace Detection EmbeddedFace Embeddings Enrollment
        Evidence Explanation Health Identification IdentifiedFace Likeness MeasureInfo ModelInfo
        Outcome Pose Problem Scored SeenFace Verdict Verification
    """,
    "faceodds.records": "Access AuditEntry Gallery Key NewKey Page Person Quality Role StoredFace",
    "faceodds.checks": "Check CheckState DuplicateGroup DuplicatePair Misfit PersonFace",
}
ERRORS = {
    "InvalidInputError": 422,
    "MalformedError": 400,
    "TooLargeError": 413,
    "UnsupportedMediaError": 415,
    "UnauthorizedError": 401,
    "ForbiddenError": 403,
    "NotFoundError": 404,
    "ConflictError": 409,
    "RateLimitedError": 429,
    "UnavailableError": 503,
    "StorageFullError": 507,
}


def check_call(owner, written):
    path, _, listed = written.removesuffix(")").partition("(")
    for name in path.split("."):
        owner = getattr(owner, name)
    assert callable(owner), written
    if listed:
        signature, names = inspect.signature(owner), listed.split(",")
        in_order = [name for name in names if not name.endswith("=")]
        assert list(signature.parameters)[: len(in_order)] == in_order, written
        signature.bind_partial(**{name.removesuffix("="): None for name in names})


@pytest.mark.parametrize("module", CALLABLES)
def test_the_documented_functions_and_classes_are_where_they_were(module):
    for written in CALLABLES[module].split():
        check_call(resolve_name(module), written)


def test_the_client_has_every_documented_call():
    with Client("http://127.0.0.1:8000", "never sent") as client:
        for written in CLIENT_CALLS.split():
            check_call(client, written)


@pytest.mark.parametrize("module", REPLY_TYPES)
def test_the_reply_types_are_where_they_were(module):
    assert set(REPLY_TYPES[module].split()) <= vars(resolve_name(module)).keys()


def test_each_kind_of_error_keeps_its_status_and_its_family():
    for name, status in ERRORS.items():
        error = getattr(errors, name)("some_code", "Some detail.")
        assert isinstance(error, resolve_name("faceodds:FaceoddsError"))
        assert isinstance(error, errors.InvalidInputError) == (status in (400, 413, 415, 422))
        assert (error.status, error.code, error.detail) == (status, "some_code", "Some detail.")


def test_an_embedding_is_its_values_and_then_its_encoder():
    embedding = resolve_name("faceodds:Embedding")
    assert [field.name for field in fields(embedding)] == ["values", "encoder"]


def test_a_matcher_takes_the_documented_keywords():
    documented = """
        measure spaces seed held_out components discriminants ridge liu_p directions terms preset
    """
    matcher = resolve_name("faceodds_model.estimator:Matcher")()
    assert set(documented.split()) <= matcher.get_params().keys()
