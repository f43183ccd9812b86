"""A first start without the weights, and each way up from there. The hub is a stand-in."""

import re
import shutil
import signal
import subprocess
import sys
from itertools import repeat

import pytest

from tests.support.hub import redirect_again, refuse, stall, stand_in_hub, using
from tests.support.server import (
    Server,
    bearer,
    body_of,
    clean_environment,
    problem_of,
    run_faceodds,
)

PEOPLE = 4
# The service, but it is killed at the given call of one of the move's steps, after that has run.
KILLED_AT = """
import os, signal, sys
from faceodds.archive import reencode
from faceodds.cli.main import main

reencode.FACES_PER_STEP = 2
name, left = sys.argv.pop(1), [int(sys.argv.pop(1))]
step = getattr(reencode.staging, name)

def fatal(*arguments):
    done = step(*arguments)
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return done

setattr(reencode.staging, name, fatal)
main()
"""

pytestmark = pytest.mark.thorough


def model_of(server):
    return body_of(server.http.get("/v1/model"))


def offline(tmp_path):
    return {"HF_HOME": tmp_path / "empty"}


def assert_everybody_is_named_by_sface(server, fell_back, portraits):
    assert (model_of(server)["name"], model_of(server)["notice"]) == ("sface", None)
    for photos, enrolled in zip(portraits, fell_back.enrolled, strict=False):
        reply = server.send("identify", photos[1])
        match = body_of(reply)["faces"][0]["match"]
        assert [match[name] for name in ("person", "person_id", "face_id")] == [
            enrolled[name] for name in ("person", "person_id", "face_id")
        ]
        assert "Faceodds-Fallback" not in reply.headers


@pytest.fixture(scope="module")
def fell_back(tmp_path_factory, weights_dir, portraits):
    """A service, stopped by now, that the hub refused and that then enrolled people."""
    folder = tmp_path_factory.mktemp("fell-back")
    with (
        stand_in_hub(weights_dir, repeat(refuse(403))) as hub,
        Server(folder / "data", env=using(hub, folder / "cache")) as server,
    ):
        server.enrolled = [
            server.ask("enroll", photos[0], person=f"p{number}")
            for number, photos in enumerate(portraits[:PEOPLE])
        ]
        photo = portraits[0][0]
        server.commands = [
            run_faceodds(*command, "--data-dir", server.data_dir)
            for command in (["enroll", "--person=p0", photo], ["identify", "--json", photo, photo])
        ]
        door = bearer(server.new_key("identify")["key"])
        server.notices = {
            "admin": model_of(server)["notice"],
            "door": body_of(server.http.get("/v1/model", headers=door))["notice"],
            "anybody": body_of(server.http.get("/health"))["notice"],
        }
    return server


@pytest.fixture
def data(fell_back, tmp_path):
    return shutil.copytree(fell_back.data_dir, tmp_path / "it's my data")


def test_everybody_hears_the_cost_and_only_the_owner_the_paths(fell_back):
    assert "answered 403" in fell_back.log
    for reader, notice in {**fell_back.notices, "log": fell_back.log}.items():
        assert "misses about four" in notice
        assert (str(fell_back.data_dir) in notice) == (reader in ("admin", "log"))


def test_commands_say_once_what_the_fallback_costs(fell_back):
    for run in fell_back.commands:
        assert (run.stderr.count("misses about four"), run.returncode) == (1, 0)
        assert "misses" not in run.stdout


def test_the_next_start_with_the_hub_up_is_on_sface_despite_a_503(
    fell_back, data, weights_dir, portraits, tmp_path
):
    with (
        stand_in_hub(weights_dir, [refuse(503)]) as hub,
        Server(data, env=using(hub, tmp_path / "cache")) as server,
    ):
        assert_everybody_is_named_by_sface(server, fell_back, portraits)


@pytest.mark.slow
@pytest.mark.parametrize(
    "faults",
    [[refuse(503)], [stall(4.5)], [stall(60)], [stall(4.5, redirect_again), stall(4.5)]],
    ids=["one 503", "a short stall", "a long stall", "slow redirects"],
)
def test_a_passing_fault_at_the_first_start_ends_on_sface(weights_dir, tmp_path, faults):
    with (
        stand_in_hub(weights_dir, faults) as hub,
        Server(tmp_path / "data", env=using(hub, tmp_path / "cache")) as server,
    ):
        assert model_of(server)["name"] == "sface"


@pytest.mark.slow
@pytest.mark.parametrize("moment", [("stage", "2"), ("switch_over", "1")], ids=" ".join)
def test_a_kill_during_the_move_loses_nothing(
    fell_back, data, weights_dir, portraits, tmp_path, moment
):
    options = ["serve", "--port=0", "--data-dir", data, "--weights-dir", weights_dir]
    command = [sys.executable, "-c", KILLED_AT, *moment, *options]
    killed = subprocess.run(command, env=clean_environment(), timeout=300)
    assert killed.returncode == -signal.SIGKILL
    with Server(shutil.copytree(data, tmp_path / "copy"), "--model=builtin") as server:
        for photos, enrolled in zip(portraits, fell_back.enrolled, strict=False):
            nearest = server.ask("identify", photos[0])["faces"][0]["candidates"][0]
            assert nearest["face_id"] == enrolled["face_id"]
    with Server(data, "--workers=2", env=offline(tmp_path)) as server:
        assert_everybody_is_named_by_sface(server, fell_back, portraits)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/v1/embed", "/api/v1/detection/detect?face_plugins=calculator"])
def test_a_store_that_gave_an_embedding_waits_for_the_command_in_its_notice(
    fell_back, data, weights_dir, portraits, tmp_path, path
):
    with Server(data, env=offline(tmp_path)) as server:
        photo = {"image" if path == "/v1/embed" else "file": portraits[0][0].read_bytes()}
        body_of(server.http.post(path, files=photo, headers={"x-api-key": server.key}))
        notice = model_of(server)["notice"]
    folder, command = re.findall("`(.*?)`", notice)
    for name in re.findall(r"https://\S+/(\S+)", notice):
        shutil.copy(weights_dir / name, folder)
    with Server(data, env=offline(tmp_path)) as server:
        assert model_of(server)["name"] == "builtin"
        assert "The weights of sface are ready" in server.log
    no_path = clean_environment(PATH="", **offline(tmp_path))
    subprocess.run(command, shell=True, env=no_path, cwd="/", check=True)
    with Server(data, env=offline(tmp_path)) as server:
        assert_everybody_is_named_by_sface(server, fell_back, portraits)


def test_the_notices_command_runs_as_pasted_once_its_two_files_are_saved(
    fell_back, data, weights_dir, tmp_path
):
    notice = fell_back.notices["admin"]
    folder, command = re.findall("`(.*?)`", notice)
    for name in re.findall(r"https://\S+/(\S+)", notice):
        shutil.copy(weights_dir / name, folder)
    no_path = clean_environment(PATH="", **offline(tmp_path))
    try:
        run = subprocess.run(command, shell=True, env=no_path, cwd="/", capture_output=True)
    finally:
        shutil.rmtree(fell_back.data_dir)
        data.rename(fell_back.data_dir)
    assert f"now uses sface. Faces encoded anew: {PEOPLE}" in run.stdout.decode(), run.stderr


def test_only_the_published_weights_are_taken(server):
    assert problem_of(server.http.post("/v1/weights", content=b"other")) == (422, "unknown_weights")
    assert [file["kept"] for file in body_of(server.http.get("/v1/weights"))["files"]] == [True] * 2
