"""`faceodds train`, on real faces."""

import csv
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from faceodds.cli.main import app
from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import LabelledPhoto
from faceodds.errors import FaceoddsError
from faceodds.faces.encoders.registry import load_pipeline
from faceodds_model.model import NETWORK_FILE, Model
from tests.support.networks import write_network

TRAINED_PEOPLE = 16

pytestmark = pytest.mark.thorough


def run(*arguments):
    quick = ("--directions", 30, "--terms", 6)
    result = CliRunner().invoke(
        app, ["train", *map(str, arguments + quick)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def photos(orl, tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for person, paths in list(orl.items())[:TRAINED_PEOPLE]:
        (root / person).mkdir()
        for path in paths[:2]:
            shutil.copy(path, root / person)
    Image.new("L", (100, 100)).save(root / person / "wall.png")
    (root / person / "notes.txt").write_text("not a photo")
    return root


@pytest.fixture(scope="module")
def sface_options(photos, weights_dir, tmp_path_factory):
    return photos, "--weights-dir", weights_dir, "--cache-dir", tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def first_run(sface_options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "staff"
    return folder, run(*sface_options, "-o", folder)


def closest_match_accuracy(model, pipeline, orl):
    unseen = list(orl.items())[TRAINED_PEOPLE : TRAINED_PEOPLE + 10]
    pairs = [LabelledPhoto(person, path) for person, paths in unseen for path in paths[:2]]
    features = embed_photos(pairs, pipeline, None)
    templates = model.project(features.mirrored, features.cues)
    closest = model.measures["optimal"].score(templates[::2], templates[1::2]).argmax(axis=1)
    return np.mean(closest == np.arange(len(unseen)))


def test_a_trained_model_recognises_other_people(first_run, orl, weights_dir):
    model, pipeline = Model.load(first_run[0]), load_pipeline("sface", weights_dir=weights_dir)
    assert (model.name, model.encoder_fingerprint) == ("staff", pipeline.fingerprint)
    assert closest_match_accuracy(model, pipeline, orl) == 1


def test_its_figures_are_printed_as_text_and_not_as_markdown(first_run):
    printed = first_run[1].stdout
    assert "Use faceodds evaluate." in printed
    assert "`" not in printed
    assert "| ---" not in printed


def test_it_shows_progress_and_names_what_it_passed_over(first_run):
    printed = first_run[1].stderr
    assert "Encoding photos: 290 of 290" in printed
    assert "wall.png: no face" in printed
    assert "notes.txt: it is not a photo" in printed


def test_the_card_states_data_licences_figures_and_limits(first_run):
    card = (first_run[0] / "README.md").read_text(encoding="utf-8")
    for fact in ("| Measures | 10 | 20 |", "held out | 6 | 12 |", "Apache-2.0", "liveness"):
        assert fact in card
    assert "traits: children, babies" in card
    assert "learned nothing" not in card


def test_a_second_run_reuses_the_features_and_gives_the_same_model(
    first_run, sface_options, tmp_path
):
    def writes():
        with closing(sqlite3.connect(next(sface_options[-1].glob("*.sqlite")))) as cache:
            return cache.execute("SELECT max(rowid) FROM faces").fetchone()

    before = writes()
    run(*sface_options, "-o", tmp_path / "staff")
    assert writes() == before
    assert Model.load(tmp_path / "staff").fingerprint == Model.load(first_run[0]).fingerprint


def test_a_model_is_written_over_only_when_asked(first_run, sface_options, tmp_path):
    folder = shutil.copytree(first_run[0], tmp_path / "staff")
    with pytest.raises(FaceoddsError, match="--replace"):
        run(*sface_options, "-o", folder, "--seed", 1)
    assert Model.load(folder).fingerprint == Model.load(first_run[0]).fingerprint
    run(*sface_options, "-o", folder, "--seed", 1, "--replace")
    assert Model.load(folder).fingerprint != Model.load(first_run[0]).fingerprint


def test_a_folder_of_other_files_is_never_written_into(sface_options, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(FaceoddsError, match="other files"):
        run(*sface_options, "-o", tmp_path, "--replace")
    assert (tmp_path / "README.md").read_text() == "mine"


def test_too_few_people_are_told_how_many_more_are_needed(photos, tmp_path):
    for person in sorted(photos.iterdir())[:4]:
        shutil.copytree(person, tmp_path / "few" / person.name)
    with pytest.raises(FaceoddsError, match=r"at least 15 people.*add 11 more"):
        run(tmp_path / "few", "-o", tmp_path / "model", "--no-cache")
    assert not (tmp_path / "model").exists()


def test_the_papers_preset_trains_on_pixels_from_a_manifest(orl, tmp_path):
    with (tmp_path / "faces.csv").open("w", newline="") as file:
        rows = [(who, path, "yes") for who, paths in list(orl.items())[:16] for path in paths[:3]]
        csv.writer(file).writerows([("person", "path", "crop"), *rows])
    options = "--encoder", "pixels", "--preset", "paper", "--no-cache"
    run(tmp_path / "faces.csv", "-o", tmp_path / "model", *options)
    model = Model.load(tmp_path / "model")
    assert model.dimension == 150 * 200
    assert closest_match_accuracy(model, load_pipeline("pixels"), orl) >= 0.6


def test_the_users_network_goes_into_the_models_folder(photos, weights_dir, tmp_path):
    write_network(tmp_path / "mine.onnx")
    options = "--network", tmp_path / "mine.onnx", "--weights-dir", weights_dir
    run(photos, "-o", tmp_path / "model", *options, "--no-cache", "--no-degrade")
    model, network = Model.load(tmp_path / "model"), tmp_path / "model" / NETWORK_FILE
    pipeline = load_pipeline(model.encoder, network=network, weights_dir=weights_dir)
    assert (model.dimension, model.encoder_fingerprint) == (512, pipeline.fingerprint)
    assert "learned nothing of these: children" in (tmp_path / "model" / "README.md").read_text()
