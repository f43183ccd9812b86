"""Models that aa0d733 trained keep their scores. Their rates and fingerprints may change."""

import shutil

import numpy as np
import pytest

from faceodds_model.model import Model
from tests.released.fixtures import FOLDER, answers_of, copy_of, succeed
from tests.support.server import Server, body_of

TOLERANCE = {"rel": 1e-4, "abs": 1e-4}


@pytest.mark.parametrize("encoder", ["sface", "builtin", "onnx", "arrays"])
def test_a_model_opens_and_every_measure_scores_as_it_did(encoder, tmp_path):
    answers = answers_of(f"own-{encoder}")
    shutil.unpack_archive(FOLDER / f"own-{encoder}.zip", tmp_path)
    model = Model.load(tmp_path)

    assert (model.name, model.encoder) == (f"own-{encoder}", encoder)
    assert model.encoder_fingerprint == answers["encoder"]
    assert answers["licences"].items() <= model.licences.items()
    templates = model.project(np.array(answers["features"]), np.array(answers["cues"]))
    for name, recorded in answers["scores"].items():
        scores = model.measures[name].score(templates, templates)
        assert scores == pytest.approx(np.array(recorded), **TOLERANCE), name


@pytest.mark.parametrize(
    "encoder", ["sface", "builtin", pytest.param("onnx", marks=pytest.mark.slow)]
)
def test_a_backup_brings_its_model_which_is_served(encoder, tmp_path, weights_dir):
    answers, data = answers_of(f"own-{encoder}"), tmp_path / "data"
    backup = copy_of(f"own-{encoder}-backup.zip", tmp_path)
    succeed("restore", backup, "--data-dir", data)

    with Server(data, "--weights-dir", weights_dir) as server:
        served = body_of(server.http.get("/v1/model"))
        assert (served["name"], served["encoder"]) == (f"own-{encoder}", answers["encoder"])
        assert "Made-up features." in served["card"]
        for search in answers["searches"]:
            reply = body_of(server.http.post("/v1/identify", json=search["sent"]))
            recorded = pytest.approx(scores_in(search["reply"]), **TOLERANCE)
            assert scores_in(reply) == recorded, search["sent"]["measure"]


def scores_in(reply):
    return {found["face_id"]: found["score"] for found in reply["faces"][0]["candidates"]}
