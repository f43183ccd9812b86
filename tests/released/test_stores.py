"""A store, a backup and an export that aa0d733 wrote open whole, on SQLite and PostgreSQL.

The shipped models may be retrained, so their scores are not pinned: only whom they name.
"""

import hashlib
import io
import json
import zipfile
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import pytest

from tests.released.fixtures import answers_of, content_of, copy_of, succeed, without_new_fields
from tests.support import postgres
from tests.support.server import Server, bearer, body_of, problem_of

EXPORTED = "staff"


class Opened(NamedTuple):
    source: str
    server: Server
    place: list  # the options that lead a command to the store
    answers: dict

    def assert_answers(self, path, recorded, **options):
        reply = body_of(self.server.http.get(path, **options))
        assert without_new_fields(reply, recorded) == recorded, path

    def post(self, call, fields):
        return body_of(self.server.http.post(f"/v1/{call}", json=fields))


@pytest.fixture(scope="module")
def postgres_host():
    with postgres.any_server() as url:
        yield url


@pytest.fixture(
    scope="module",
    params=[
        "store on sqlite",
        pytest.param("store on postgres", marks=pytest.mark.thorough),
        "backup on sqlite",
        pytest.param("export on postgres", marks=pytest.mark.thorough),
        # Each case starts a service, and those above already cover each file and each database.
        pytest.param("backup on postgres", marks=pytest.mark.slow),
        pytest.param("export on sqlite", marks=pytest.mark.slow),
    ],
)
def opened(request, tmp_path_factory, weights_dir):
    source, database = request.param.split(" on ")
    data = tmp_path_factory.mktemp("released") / "data"
    place, answers = ["--data-dir", data], answers_of(database if source == "store" else "sqlite")
    data.mkdir()
    (data / "api-key").write_text(answers["admin_key"])
    with ExitStack() as stack:
        if database == "postgres":
            host = request.getfixturevalue("postgres_host")
            url = stack.enter_context(postgres.new_database(host))
            place += ["--database-url", url]
        if source == "backup":
            succeed("restore", copy_of("backup.zip", data.parent), *place)
        elif source == "export":
            export = copy_of("export.zip", data.parent)
            succeed("import", export, *place, "--weights-dir", weights_dir)
            answers = only_exported(answers)
        elif database == "sqlite":
            copy_of("faceodds.sqlite", data)
        else:
            load_dump(url)
        server = stack.enter_context(Server(data, *place[2:], "--weights-dir", weights_dir))
        yield Opened(source, server, place, answers)


def load_dump(url):
    if not postgres.execute(url, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        pytest.skip("needs pgvector; .ci/postgres installs it")
    postgres.execute(url, content_of("postgres.sql").decode())


def only_exported(answers):
    base = f"/v1/galleries/{EXPORTED}"
    kept = {"encoder": answers["encoder"]}
    for part in ("listings", "crops"):
        kept[part] = {path: it for path, it in answers[part].items() if path.startswith(base)}
    for part in ("enrolled", "searches"):
        kept[part] = [it for it in answers[part] if it["sent"]["gallery"] == EXPORTED]
    galleries = answers["listings"]["/v1/galleries"]["items"]
    gallery = next(gallery for gallery in galleries if gallery["name"] == EXPORTED)
    # An import makes the gallery anew.
    kept["listings"][base] = {name: it for name, it in gallery.items() if name != "created_at"}
    return kept


def assert_all_is_listed(opened):
    for path, recorded in opened.answers["listings"].items():
        opened.assert_answers(path, recorded)
    for path, digest in opened.answers["crops"].items():
        assert hashlib.sha256(opened.server.http.get(path).content).hexdigest() == digest, path


def test_every_record_and_crop_is_there(opened):
    assert_all_is_listed(opened)
    if opened.source == "export":
        return  # It holds one gallery, and nothing of the store around it.

    answers, http = opened.answers, opened.server.http
    assert opened.server.key == answers["admin_key"]
    for name, recorded in answers["galleries_of_keys"].items():
        opened.assert_answers("/v1/galleries", recorded, headers=bearer(answers["keys"][name]))
    refused = http.get("/v1/galleries", headers=bearer(answers["keys"]["revoked"]))
    assert problem_of(refused) == (401, "invalid_key")
    for path, recorded in answers["compreface"].items():
        opened.assert_answers(path, recorded, headers={"x-api-key": answers["keys"]["compreface"]})

    oldest = body_of(http.get("/v1/audit?limit=1000"))["items"][-len(answers["audit"]) :]
    assert without_new_fields(oldest, answers["audit"]) == answers["audit"]
    if opened.source == "store":  # A backup holds no findings.
        for path, recorded in answers["findings"].items():
            opened.assert_answers(path, recorded)


def test_searches_name_the_same_people(opened):
    for search in opened.answers["searches"]:
        (face,), (recorded,) = (
            opened.post("identify", search["sent"])["faces"],
            search["reply"]["faces"],
        )
        assert who(face["match"]) == who(recorded["match"])


def who(match):
    return match and (match["person"], match["person_id"], match["metadata"])


def test_each_face_is_the_nearest_to_its_own_embedding(opened):
    for face in opened.answers["enrolled"]:
        probe = {"embedding": face["embedding"], "encoder": opened.answers["encoder"]}
        probe |= {"gallery": face["sent"]["gallery"], "measure": "cosine"}
        first = opened.post("identify", probe)["faces"][0]["candidates"][0]
        assert first["face_id"] == face["face_id"]


def test_the_encoder_still_gives_the_stored_features(server):
    answers = answers_of("sqlite")
    drawn = [face for face in answers["enrolled"] if "image" in face["sent"]]
    assert drawn
    for face in drawn:
        photo = {name: face["sent"][name] for name in ("image", "eyes")}
        reply = body_of(server.http.post("/v1/embed", json=photo))
        assert reply["encoder"] == answers["encoder"]
        # Processors run the network at different precisions, so the features vary a little.
        assert np.corrcoef(reply["faces"][0]["embedding"], face["embedding"])[0, 1] > 0.97


def test_an_enrollment_that_is_sent_again_adds_nothing(opened):
    for face in opened.answers["enrolled"]:
        reply = opened.post("enroll", face["sent"] | {"check_quality": False, "force": True})
        assert (reply["face_id"], reply["created"]) == (face["face_id"], False)


def test_new_faces_come_and_go_without_harm_to_the_old(opened):
    """They take the slots that the release erased, and ids after its last."""
    newcomer = {"gallery": EXPORTED, "person": "Newbie", "metadata": {"newbie": 1}}
    for face in opened.answers["enrolled"]:
        fields = face["sent"] | newcomer | {"check_quality": False, "force": True}
        reply = opened.post("enroll", fields)
        assert reply["created"]
    path = f"/v1/galleries/{EXPORTED}/people/{reply['person_id']}"
    assert opened.server.http.delete(path).status_code == 204
    assert_all_is_listed(opened)


def test_features_and_cues_reach_a_new_backup_bit_for_bit(opened, tmp_path):
    """No route shows a face's cues. Both stores were given the same faces as the archives hold."""
    succeed("backup", tmp_path / "new.zip", *opened.place)
    with zipfile.ZipFile(tmp_path / "new.zip") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    faces = list(archived_faces("export.zip" if opened.source == "export" else "backup.zip"))
    assert any(cues for _, cues, _ in faces)
    assert all(part in saved for face in faces for part in face)


def archived_faces(name):
    """Each face's features, cues and crop."""
    with zipfile.ZipFile(io.BytesIO(content_of(name))) as archive:
        for member in archive.namelist():
            if member.endswith(".bin"):
                stream = io.BytesIO(archive.read(member))
                for person in json.loads(archive.read(member.replace(".bin", ".json"))):
                    for face in person["faces"]:
                        yield [stream.read(size) for size in face["sizes"]]
