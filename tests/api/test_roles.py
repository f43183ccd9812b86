"""Every operation of both dialects, against every role and a key that is tied to a gallery."""

import base64
import re
import uuid

import httpx
import pytest

from faceodds.faces.encoders.registry import YUNET
from tests.support.assets import weights_folder
from tests.support.server import body_of

ROLES = ("identify", "enroll", "admin")
GALLERY = "/v1/galleries/{gallery}"
PERSON = GALLERY + "/people/{person_id}"
FACE = PERSON + "/faces/{face_id}"
CHECK = GALLERY + "/checks/{check_id}"
SIGHTINGS, GROUP = GALLERY + "/sightings", GALLERY + "/groups/{group_id}"
RECOGNITION = "/api/v1/recognition"

# What a tied key reaches. NAMED: only its own gallery, which the call names. UNTIED: nothing.
# OWN: the call names no gallery, so the key gets its own, or the call needs none.
NAMED, UNTIED, OWN = "named", "untied", "own"
OPEN = {"GET /health", "GET /health/live"}
RULES = {
    "POST /v1/enroll": ("enroll", NAMED),
    "POST /v1/enroll/batch": ("enroll", NAMED),
    "POST /v1/identify": ("identify", NAMED),
    "POST /v1/identify/batch": ("identify", NAMED),
    "POST /v1/identify/track": ("identify", NAMED),
    "POST /v1/verify": ("identify", NAMED),
    "POST /v1/compare": ("identify", OWN),
    "POST /v1/detect": ("identify", OWN),
    "POST /v1/embed": ("enroll", OWN),
    "GET /v1/galleries": ("identify", OWN),
    "POST /v1/galleries": ("admin", UNTIED),
    f"GET {GALLERY}": ("identify", NAMED),
    f"PATCH {GALLERY}": ("admin", NAMED),
    f"DELETE {GALLERY}": ("admin", NAMED),
    f"POST {GALLERY}/merge": ("admin", NAMED),
    f"GET {GALLERY}/people": ("enroll", NAMED),
    f"GET {PERSON}": ("enroll", NAMED),
    f"PATCH {PERSON}": ("enroll", NAMED),
    f"DELETE {PERSON}": ("enroll", NAMED),
    f"POST {PERSON}/merge": ("enroll", NAMED),
    f"GET {PERSON}/different": ("enroll", NAMED),
    f"PUT {PERSON}/different/{{other_id}}": ("enroll", NAMED),
    f"DELETE {PERSON}/different/{{other_id}}": ("enroll", NAMED),
    f"GET {PERSON}/faces": ("enroll", NAMED),
    f"POST {PERSON}/faces": ("enroll", NAMED),
    f"GET {GALLERY}/crops": ("enroll", NAMED),
    f"GET {FACE}": ("enroll", NAMED),
    f"PATCH {FACE}": ("enroll", NAMED),
    f"DELETE {FACE}": ("enroll", NAMED),
    f"GET {FACE}/crop": ("enroll", NAMED),
    f"GET {GALLERY}/checks": ("enroll", NAMED),
    f"POST {GALLERY}/checks": ("enroll", NAMED),
    f"GET {CHECK}": ("enroll", NAMED),
    f"DELETE {CHECK}": ("enroll", NAMED),
    f"GET {CHECK}/duplicates": ("enroll", NAMED),
    f"GET {CHECK}/misfits": ("enroll", NAMED),
    **dict.fromkeys(
        (
            *(f"{verb} {SIGHTINGS}" for verb in ("GET", "POST", "DELETE")),
            *(f"POST {SIGHTINGS}/{call}" for call in ("batch", "track", "search", "erase")),
            f"POST {SIGHTINGS}/move",
            *(f"{verb} {SIGHTINGS}/{{sighting_id}}" for verb in ("GET", "DELETE")),
            f"GET {SIGHTINGS}/{{sighting_id}}/crop",
            *(f"{verb} {GALLERY}/groupings" for verb in ("GET", "POST")),
            *(f"{verb} {GALLERY}/groupings/{{grouping_id}}" for verb in ("GET", "DELETE")),
            *(f"{verb} {GALLERY}/groups" for verb in ("GET", "POST")),
            f"GET {GROUP}",
            *(f"POST {GROUP}/{edit}" for edit in ("name", "merge", "split", "reject")),
            f"DELETE {GROUP}/name",
            f"GET {GALLERY}/edits",
            f"POST {GALLERY}/edits/{{edit_id}}/undo",
        ),
        ("enroll", NAMED),
    ),
    "GET /v1/key": ("identify", OWN),
    "GET /v1/keys": ("admin", UNTIED),
    "POST /v1/keys": ("admin", UNTIED),
    "DELETE /v1/keys/{key_id}": ("admin", UNTIED),
    "POST /v1/keys/{key_id}/rotate": ("admin", UNTIED),
    "GET /v1/weights": ("admin", UNTIED),
    "POST /v1/weights": ("admin", UNTIED),
    "GET /v1/audit": ("admin", UNTIED),
    "GET /v1/model": ("identify", OWN),
    "GET /metrics": ("identify", UNTIED),
    f"POST {RECOGNITION}/recognize": ("identify", OWN),
    f"POST {RECOGNITION}/faces/{{image_id}}/verify": ("identify", OWN),
    "POST /api/v1/detection/detect": ("identify", OWN),
    "POST /api/v1/verification/verify": ("identify", OWN),
    f"POST {RECOGNITION}/embeddings/recognize": ("enroll", OWN),
    f"POST {RECOGNITION}/embeddings/faces/{{image_id}}/verify": ("enroll", OWN),
    "POST /api/v1/verification/embeddings/verify": ("enroll", OWN),
    f"GET {RECOGNITION}/subjects": ("enroll", OWN),
    f"POST {RECOGNITION}/subjects": ("enroll", OWN),
    f"DELETE {RECOGNITION}/subjects": ("admin", OWN),
    f"PUT {RECOGNITION}/subjects/{{subject}}": ("enroll", OWN),
    f"DELETE {RECOGNITION}/subjects/{{subject}}": ("enroll", OWN),
    f"GET {RECOGNITION}/faces": ("enroll", OWN),
    f"POST {RECOGNITION}/faces": ("enroll", OWN),
    f"DELETE {RECOGNITION}/faces": ("enroll", OWN),
    f"POST {RECOGNITION}/faces/delete": ("enroll", OWN),
    f"DELETE {RECOGNITION}/faces/{{image_id}}": ("enroll", OWN),
    f"GET {RECOGNITION}/faces/{{image_id}}/img": ("enroll", OWN),
}
UNDOCUMENTED = {"GET /api/v1/static/{api_key}/images/{image_id}": ("enroll", OWN)}


class Scene:
    """A stranger's gallery with one face in it, and a well-formed call of each operation."""

    def __init__(self, server, photo):
        self.server, self.image = server, base64.b64encode(photo.read_bytes()).decode()
        self.theirs, self.label = server.new_gallery(), uuid.uuid4().hex
        face = server.ask("enroll", photo, person=self.label, gallery=self.theirs)
        self.ids = {name: face[name] for name in ("person_id", "face_id")}
        self.ids |= {"image_id": face["face_id"], "subject": self.label}
        seen = server.ask(f"galleries/{self.theirs}/sightings", photo, source=self.label)
        self.ids |= {name: seen["sightings"][0][name] for name in ("sighting_id", "group_id")}
        self.embedding = server.ask("embed", photo)["faces"][0]["embedding"]
        self.http = httpx.Client(base_url=server.url, trust_env=False, timeout=120, verify=False)

    def call(self, operation, key, gallery):
        method, path = operation.split()
        values = self.ids | {"gallery": gallery, "api_key": key}
        url = re.sub(r"{(\w+)}", lambda name: values.get(name[1]) or str(uuid.uuid4()), path)
        headers = {"Authorization": f"Bearer {key}", "x-api-key": key} if key else {}
        body = None if method in ("GET", "DELETE") else self._body(path, gallery)
        if operation == "POST /v1/weights":
            content = (weights_folder() / YUNET.filename).read_bytes()
            return self.http.post(url, headers=headers, content=content)
        query = {"subject": self.label} if path == f"{RECOGNITION}/faces" else None
        if operation == f"DELETE {SIGHTINGS}":
            query = {"source": self.label}
        if path == f"{GALLERY}/crops":
            query = {"ids": self.ids["face_id"]}
        return self.http.request(method, url, headers=headers, json=body, params=query)

    def their_contents(self):
        paths = GALLERY, f"{PERSON}/faces", f"{GALLERY}/people", f"{GALLERY}/checks", SIGHTINGS
        urls = (path.format(gallery=self.theirs, **self.ids) for path in paths)
        return [body_of(self.server.http.get(url)) for url in urls]

    def _body(self, path, gallery):
        photo, named = {"image": self.image}, {"gallery": gallery}
        person, other = photo | {"person": "somebody"}, {"person_id": self.ids["person_id"]}
        seen, some = photo | {"source": "door"}, {"sighting_ids": [self.ids["sighting_id"]]}
        bodies = {
            "/v1/enroll": person | named,
            "/v1/enroll/batch": {"items": [person]} | named,
            "/v1/identify": photo | named,
            "/v1/identify/batch": {"items": [photo]} | named,
            "/v1/identify/track": {"images": [self.image] * 2} | named,
            "/v1/verify": person | named,
            "/v1/compare": photo | {"other": self.image},
            "/v1/detect": photo,
            "/v1/embed": photo,
            "/v1/galleries": {"name": self.theirs},
            "/v1/keys": {"name": "made by a test"},
            f"{GALLERY}/merge": named,
            f"{PERSON}/merge": other,
            f"{SIGHTINGS}/move": {"source": self.label, "new_source": "moved"},
            f"{PERSON}/faces": photo,
            FACE: other,
            SIGHTINGS: seen,
            f"{SIGHTINGS}/track": {"images": [self.image] * 2, "source": "door"},
            f"{SIGHTINGS}/batch": {"items": [seen]},
            f"{SIGHTINGS}/search": photo,
            f"{SIGHTINGS}/erase": photo,
            f"{GALLERY}/groups": some,
            f"{GROUP}/name": {"person": "somebody"},
            **{f"{GROUP}/{edit}": some for edit in ("merge", "split", "reject")},
            f"{RECOGNITION}/faces/delete": [self.ids["face_id"]],
        }
        if path.startswith("/v1/") or path in bodies:
            return bodies.get(path, {})
        # CompreFace's routes pass over the fields that they do not take.
        vectors = {"embeddings": [self.embedding], "targets": [self.embedding]}
        images = dict.fromkeys(("file", "source_image", "target_image"), self.image)
        return images | vectors | {"source": self.embedding, "subject": "renamed"}


@pytest.fixture(scope="module")
def scene(server, portraits):
    scene = Scene(server, portraits[0][0])
    with scene.http:
        yield scene


def outcome(reply):
    """A call that is let in may still find nothing, or be at odds with what is stored."""
    is_fault = reply.is_error and "message" in reply.json()
    number = reply.json()["code"] if is_fault else None
    if reply.status_code == 403:
        return "forbidden"
    if reply.status_code == 401 or number in (10, 20):
        return "no key"
    let_in = number in (42, 43, 44) if is_fault else reply.status_code in (404, 409)
    assert reply.is_success or let_in, f"{reply.request.url} is not well formed: {reply.text}"
    return "let in"


def test_every_operation_has_a_rule_here(server):
    paths = body_of(server.http.get("/openapi.json"))["paths"]
    assert {f"{verb.upper()} {path}" for path in paths for verb in paths[path]} == {*RULES, *OPEN}


@pytest.mark.parametrize("operation", RULES | UNDOCUMENTED)
def test_an_operation_lets_in_exactly_the_keys_that_it_should(server, scene, operation):
    least, reach = (RULES | UNDOCUMENTED)[operation]
    before = scene.their_contents()
    for role in ROLES:
        allowed = "let in" if ROLES.index(role) >= ROLES.index(least) else "forbidden"
        own = server.new_gallery()
        tied = server.new_key(role, galleries=[own])
        if reach == NAMED:
            for other in (scene.theirs, "nowhere"):
                assert outcome(scene.call(operation, tied["key"], other)) == "forbidden", role
        reply = scene.call(operation, tied["key"], own)
        assert outcome(reply) == ("forbidden" if reach == UNTIED else allowed), role
        assert scene.theirs not in reply.text
        if operation.startswith("GET"):
            assert scene.label not in reply.text
            assert not reply.content.startswith(b"\xff\xd8")  # the stranger's crop

        # An untied key gets the default gallery from CompreFace's routes, and other tests use it.
        changes_default = (
            RECOGNITION in operation and least != "identify" and "GET" not in operation
        )
        untied = server.new_key(role)
        if not (changes_default and allowed == "let in"):
            assert outcome(scene.call(operation, untied["key"], server.new_gallery())) == allowed

    # The last is an admin's key, which this process has seen in use.
    assert outcome(scene.call("GET /v1/key", untied["key"], None)) == "let in"
    server.http.delete(f"/v1/keys/{untied['key_id']}")
    assert outcome(scene.call(operation, untied["key"], scene.theirs)) == "no key"
    assert outcome(scene.call(operation, None, scene.theirs)) == "no key"
    assert scene.their_contents() == before
