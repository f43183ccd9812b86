"""The store under a real service and the real commands."""

import random
import resource
import signal
import time
from contextlib import closing

import numpy as np
import pytest

from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.embeddings import pack
from faceodds.store.faces import NewFace
from tests.support.churn import contents_of
from tests.support.jobs import command, enroll
from tests.support.marks import read_without_unlocking
from tests.support.server import Server, body_of, problem_of, run_faceodds
from tests.support.writers import Writers

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("kills", [1, pytest.param(50, marks=pytest.mark.slow)])
def test_a_kill_loses_no_acknowledged_write_and_leaves_nobody_half_enrolled(
    sqlite_settings, sface, weights_dir, kills
):
    writers, rng = Writers(sface.model), random.Random(0)
    server = Server(sqlite_settings.data_dir, "--weights-dir", weights_dir)
    for _ in range(kills):
        with server, writers.writing_to(server):
            writers.wait_for(8)
            time.sleep(rng.random() / 20)
            server.stop(signal.SIGKILL)
    with closing(open_database(sqlite_settings)) as database:
        writers.check(database)
        with database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    assert writers.deleted


def test_a_full_disk_refuses_writes_while_searches_go_on(tmp_path, weights_dir, portraits):
    ada, bob = portraits[:2]
    with Server(tmp_path / "data", "--weights-dir", weights_dir) as server:
        person_id = server.ask("enroll", ada[0], person="Ada")["person_id"]
        pid, unlimited = server.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (40_000, unlimited))
        assert problem_of(server.send("enroll", bob[0], person="Bob")) == (507, "storage_full")
        assert server.http.delete(f"/v1/galleries/default/people/{person_id}").status_code == 507
        assert server.http.get("/health").status_code == 200
        assert server.ask("identify", ada[0])["faces"][0]["match"]["person"] == "Ada"
        assert body_of(server.http.get("/v1/galleries/default"))["people"] == 1

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        server.ask("enroll", bob[0], person="Bob")
        assert server.ask("identify", bob[0])["faces"][0]["match"]["person"] == "Bob"


@pytest.mark.parametrize("level", ["face", "person", "gallery"])
def test_a_deletion_has_left_the_files_when_it_is_acknowledged(server, gallery, portraits, level):
    # The eyes make it unlike any face that another test has enrolled.
    photo = {"image": portraits[5][0], "eyes": f"[[29.{len(level)}3, 51], [63, 51]]"}
    label, note = f"Label of {gallery}", f"Note on {gallery}"
    fields = {"gallery": gallery, "person": label, "metadata": f'{{"note": "{note}"}}'}
    enrolled = server.ask("enroll", check_quality=False, **photo, **fields)
    features = pack(np.array(server.ask("embed", **photo)["faces"][0]["embedding"]))
    urls = {"gallery": f"/v1/galleries/{gallery}"}
    urls["person"] = f"{urls['gallery']}/people/{enrolled['person_id']}"
    urls["face"] = f"{urls['person']}/faces/{enrolled['face_id']}"
    crop = server.http.get(f"{urls['face']}/crop").content
    # Not the crop's ends, which are black padding like that of every other crop.
    early, late = (crop[len(crop) * thirds // 3 :][:32] for thirds in (1, 2))
    pieces = [label.encode(), note.encode(), features[:32], early, late]

    def found():
        stored = read_without_unlocking(*server.data_dir.glob("faceodds.*"))
        return [piece in stored for piece in pieces]

    assert found() == [True] * 5
    assert server.http.delete(urls[level]).status_code == 204
    assert found() == [level == "face"] * 2 + [False] * 3


def test_the_commands_back_up_export_and_import_while_the_service_runs(
    server, gallery, portraits, tmp_path
):
    for number, photos in enumerate(portraits[:2]):
        server.ask("enroll", photos[0], person=f"p{number}", gallery=gallery)
    here, there = ("--data-dir", server.data_dir), ("--data-dir", tmp_path / "restored")
    backup, export = tmp_path / "backup.zip", tmp_path / "export.zip"

    output, error = command("export", export, "--gallery", gallery, *here)
    assert (error, "Exported 2 faces of 2 people" in output) == (None, True)
    assert command("import", export, "--gallery", f"{gallery}-copy", *here)[1] is None
    answers = [
        server.ask("identify", portraits[1][0], gallery=name)["faces"][0]["match"]
        for name in (gallery, f"{gallery}-copy")
    ]
    assert len({(match["person"], match["score"]) for match in answers}) == 1
    assert "--reencode" in command("import", export, "--model", "builtin", *there)[1]

    assert command("backup", backup, *here)[1] is None
    assert "A service is running" in command("restore", backup, "--replace", *here)[1]
    output, error = command("restore", backup, *there)
    assert (error, "A new admin key is in" in output) == (None, True)
    with closing(open_database(Settings(data_dir=there[1], database_url=None))) as restored:
        assert (
            answers[0]["face_id"] in contents_of(restored)[gallery][answers[0]["person_id"]].faces
        )


def test_a_data_directory_moves_from_builtin_to_sface(
    sqlite_settings, builtin, builtin_faces, weights_dir, portraits
):
    people = {f"p{number}": faces for number, faces in enumerate(builtin_faces)}
    with closing(open_database(sqlite_settings)) as database:
        enroll(database, builtin, people | {"Bare\x1b": [NewFace(builtin_faces[0][0].embedding)]})
    options = "--weights-dir", weights_dir
    reencode = "reencode", "--model", "sface", "--data-dir", sqlite_settings.data_dir, *options
    output, error = command(*reencode)
    assert "of Bare\\x1b in default: it has no crop" in output
    assert "--drop-unmovable" in error
    assert command(*reencode, "--drop-unmovable")[1] is None
    with Server(sqlite_settings.data_dir, *options) as server:
        assert body_of(server.http.get("/health"))["model"] == "sface"
        for label, photos in zip(people, portraits, strict=False):
            assert server.ask("identify", photos[0])["faces"][0]["match"]["person"] == label


def test_a_photo_sent_again_after_a_change_of_model_adds_nothing(tmp_path, weights_dir, portraits):
    weights, here = ("--weights-dir", weights_dir), ("--data-dir", tmp_path / "data")
    with Server(tmp_path / "data", "--model=builtin") as server:
        first = server.ask("enroll", portraits[0][0], person="Ada")
    assert command("export", tmp_path / "export.zip", *here)[1] is None
    assert command("reencode", "--model=sface", *here, *weights)[1] is None
    copy = "import", tmp_path / "export.zip", "--gallery=copy", "--reencode"
    assert command(*copy, *here, *weights)[1] is None
    with Server(tmp_path / "data", *weights) as server:
        again = server.ask("enroll", portraits[0][0], person="Ada", face="largest")
        assert (again["face_id"], again["created"]) == (first["face_id"], False)
        assert not server.ask("enroll", portraits[0][0], person="Ada", gallery="copy")["created"]
        assert server.ask("enroll", portraits[0][1], person="Ada")["created"]


def test_a_new_store_takes_an_sface_export_as_it_is_even_without_the_weights(
    server, gallery, portraits, tmp_path
):
    server.ask("enroll", portraits[0][0], person="Ada", gallery=gallery)
    command("export", tmp_path / "file", "--gallery", gallery, "--data-dir", server.data_dir)
    no_weights = {"HF_HOME": tmp_path / "empty"}
    run = run_faceodds("import", tmp_path / "file", "--data-dir", tmp_path / "new", env=no_weights)
    assert run.returncode == 0, run.stderr


def test_commands_make_no_store_at_a_mistyped_place_without_saying_so(tmp_path):
    place = "--data-dir", tmp_path / "typo"
    for words in (
        ("keys", "list"),
        ("keys", "revoke", "an-id"),
        ("backup", tmp_path / "file"),
        ("export", tmp_path / "file"),
        ("reencode", "--model", "sface"),
    ):
        assert "There is no store at" in command(*words, *place)[1]
    assert list(tmp_path.iterdir()) == []
    assert "so one was made" in command("keys", "create", "door", *place)[0]
    assert "so one was made" not in command("keys", "create", "gate", *place)[0]
