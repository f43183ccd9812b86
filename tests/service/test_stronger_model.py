"""A gallery's way from `sface` to `mbf` and back, as its owner would take it."""

import subprocess

import pytest

from faceodds.faces.encoders.registry import MBF
from tests.support.server import Server, body_of, clean_environment, run_faceodds

ENROLLED = 8

pytestmark = pytest.mark.thorough


def test_everybody_is_named_after_a_move_to_mbf_and_back(
    tmp_path, weights_dir, mbf_file, portraits
):
    data = tmp_path / "data"

    def assert_named_by(model):
        replies = [server.ask("identify", photos[1]) for photos in portraits]
        assert {reply["model"] for reply in replies} == {model}
        matches = [reply["faces"][0]["match"] for reply in replies]
        assert [match and match["face_id"] for match in matches[:ENROLLED]] == face_ids
        assert matches[ENROLLED:] == [None] * (len(portraits) - ENROLLED)

    with Server(data, "--weights-dir", weights_dir) as server:
        face_ids = [
            server.ask("enroll", photos[0], person=number)["face_id"]
            for number, photos in enumerate(portraits[:ENROLLED])
        ]
        too_soon = run_faceodds("reencode", "--model=mbf", "--data-dir", data)
        assert (too_soon.returncode, MBF.url in too_soon.stderr) == (3, True)
        handed = body_of(server.http.post("/v1/weights", content=mbf_file.read_bytes()))
        (offer,) = handed["stronger"]
        assert [file["kept"] for file in offer["files"]] == [True]

    subprocess.run(offer["command"], shell=True, env=clean_environment(), check=True)
    with Server(data) as server:
        assert_named_by("mbf")
        assert body_of(server.http.get("/v1/weights"))["stronger"] == []
        given = server.ask("embed", portraits[0][2])
        probe = {"embedding": given["faces"][0]["embedding"], "encoder": given["encoder"]}
        found = body_of(server.http.post("/v1/identify", json=probe))
        assert found["faces"][0]["match"]["face_id"] == face_ids[0]

    assert run_faceodds("reencode", "--model=sface", "--data-dir", data).returncode == 0
    with Server(data) as server:
        assert_named_by("sface")
