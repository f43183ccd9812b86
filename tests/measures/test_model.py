import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from faceodds_model.errors import ModelError
from faceodds_model.evaluation.promise import with_heavier_traits
from faceodds_model.measures.measure import SUMMARIES
from faceodds_model.model import SHIPPED_MODELS, Model, shipped_folder
from tests.measures.made_up import WIDTH


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_saved_model_comes_back_the_same(model, folder, strangers, templates):
    loaded = Model.load(folder)
    assert (loaded.fingerprint, loaded.licences) == (model.fingerprint, model.licences)
    np.testing.assert_array_equal(loaded.project(strangers.vectors, strangers.cues), templates)
    for name, measure in model.measures.items():
        np.testing.assert_array_equal(
            loaded.measures[name].score(templates[:3], templates),
            measure.score(templates[:3], templates),
        )


def test_the_fingerprint_follows_the_trained_numbers(model):
    moved = replace(model.projector, mean=model.projector.mean + 1e-6)
    assert replace(model, projector=moved).fingerprint != model.fingerprint


@pytest.mark.parametrize("file", ["model.json", "arrays.npz"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"[]",
        lambda content: content[: len(content) // 2],
        lambda content: content[:-400] + content[-400:].replace(b"0", b"1"),
        lambda content: content[:1000] + bytes([content[1000] ^ 1]) + content[1001:],
    ],
)
def test_a_damaged_file_is_refused(folder, file, damage):
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        Model.load(folder)


def test_pickled_arrays_are_refused(folder):
    np.savez(folder / "arrays.npz", anything=np.array([{"a": 1}], object))
    with pytest.raises(ModelError, match="damaged"):
        Model.load(folder)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"Cannot read a model.*model\.json"):
        Model.load(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match=r"format 99.*Upgrade"):
        Model.load(folder)


def test_a_template_is_the_same_alone_in_a_batch_and_in_half_precision(model, strangers, templates):
    alone = [model.project(strangers.vectors[[at]], strangers.cues[[at]]) for at in range(200)]
    np.testing.assert_array_equal(np.vstack(alone), templates[:200])
    np.testing.assert_array_equal(templates.astype(np.float16), templates)


def test_missing_cues_make_a_bare_template(model, strangers, templates):
    cues = strangers.cues[:2].copy()
    cues[1] = np.nan
    mixed = model.project(strangers.vectors[:2], cues)
    assert mixed[:, model.layout.flag].tolist() == [1, 0]
    np.testing.assert_array_equal(mixed[1], model.project(strangers.vectors[:2])[1])
    np.testing.assert_array_equal(mixed[1], model.layout.bare(templates)[1])


def test_search_vectors_give_the_cosine(model, templates):
    vectors = model.search_vectors(templates[:50].astype(np.float16))
    cosines = model.measures["cosine"].score(templates[:50], templates[:50])
    np.testing.assert_allclose(vectors @ vectors.T, cosines, atol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda row: row[:-1], f"{WIDTH} numbers, not {WIDTH - 1}"),
        (lambda row: np.append(row[1:], np.nan), "finite"),
        (lambda row: row * 0, "zero"),
        (lambda row: row / np.linalg.norm(row), "normalised"),
        (lambda row: row * 1e300, "larger"),
    ],
)
def test_features_that_the_encoder_cannot_give_are_refused(model, strangers, spoil, cause):
    model.check_features(strangers.vectors)
    with pytest.raises(ModelError, match=cause):
        model.check_features(spoil(strangers.vectors[0].astype(float)))


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_a_shipped_model_has_every_measure_and_a_card(name):
    shipped = Model.load(shipped_folder(name))
    assert (shipped.encoder, list(shipped.measures)) == (name, list(SUMMARIES))
    assert "liveness" in (shipped_folder(name) / "README.md").read_text(encoding="utf-8")


def test_a_heavier_trait_lowers_only_the_pairs_that_share_it():
    model = Model.load(shipped_folder("mbf"))
    faces = np.zeros((2, model.template_width))
    faces[[0, 1], [model.layout.trait_columns[name] for name in ("hat", "mask")]] = 5
    before, after = (
        one.calibration["optimal"].traits.moments(faces, faces)[0]
        for one in (model, with_heavier_traits(model, {"hat": 3}))
    )
    assert before.min() > 0
    assert after == pytest.approx(before * [3, 1])
    sooner = with_heavier_traits(model, {}, {"hat": 0.5}).calibration["optimal"]
    assert (sooner.traits.moments(faces, faces)[0] > before).tolist() == [True, False]


def test_loading_and_scoring_need_numpy_alone(folder):
    script = (
        "import sys, numpy; from faceodds_model.model import Model\n"
        "model = Model.load(sys.argv[1]); faces = model.project(numpy.ones((2, model.dimension)))\n"
        "[measure.score(faces, faces) for measure in model.measures.values()]\n"
        "print({'scipy', 'faceodds', 'PIL'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, folder], text=True)
    assert printed.strip() == "set()"
