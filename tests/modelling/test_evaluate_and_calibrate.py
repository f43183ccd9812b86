"""`faceodds evaluate` and `faceodds calibrate`, on real faces."""

import json
import re
import shlex
import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from faceodds.cli.main import app
from faceodds.datasets.photos import LabelledPhoto
from faceodds.errors import FaceoddsError
from faceodds.modelling import report_files
from faceodds.modelling.evaluate import sample_photos
from faceodds_model.model import Model, shipped_folder
from tests.support.server import Server

MARKUP = "<script>alert(1)<!--"
PEOPLE = 22


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def photos(orl, tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for person, paths in list(orl.items())[:PEOPLE]:
        (root / person).mkdir()
        for number, path in enumerate(paths[:2], 1):
            shutil.copy(path, root / person / f"{number}.pgm")
    Image.new("L", (100, 100)).save(root / person / f"{MARKUP}3.png")
    (root / person / "notes.txt").write_text("not a photo")
    return root


@pytest.fixture(scope="module")
def options(weights_dir, tmp_path_factory):
    return "--weights-dir", weights_dir, "--cache-dir", tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def evaluated(photos, options, orl, tmp_path_factory):
    folder, (a, b, *_, last) = tmp_path_factory.mktemp("report"), list(orl)[:PEOPLE]
    pairs = folder / "pairs.txt"
    pairs.write_text(f"2 1\n{a} 1 2\n{a} 1 {b} 1\n{b} 1 2\n{a} 2 {last} 3\n")
    measures = "--measure", "optimal", "--measure", "liu"
    return run("evaluate", photos, "-o", folder, "--pairs", pairs, *measures, *options), folder


def test_evaluate_prints_and_writes_the_same_figures_and_counts_a_missing_face(evaluated):
    printed, folder = evaluated
    report = json.loads((folder / "report.json").read_text())
    assert report["photos"]["tested"] == 2 * PEOPLE + 1
    assert (report["photos"]["no_face"], len(report["passed_over"])) == (1, 1)
    assert [one["measure"] for one in report["evaluations"]] == ["optimal", "liu"]
    missed = report["evaluations"][0]["tradeoff"]["fixed"][0]["missed"]
    assert missed["value"] == 2 / (PEOPLE + 2)
    assert missed["low"] < missed["value"] < missed["high"]
    assert f"{missed['value']:.2%}" in printed
    assert report["folds"]["optimal"]["accuracy"] <= 0.75


def test_the_html_report_holds_its_plots_and_keeps_file_names_as_text(evaluated):
    page = (evaluated[1] / "report.html").read_text()
    assert re.findall(r'(?:src|href)="([^,"]*)', page) == ["data:image/png;base64"] * 4
    assert MARKUP not in page
    assert "&lt;script&gt;alert(1)" in page


def test_a_large_set_is_sampled_by_whole_people(tmp_path):
    photos = [LabelledPhoto(f"p{at // 4}", tmp_path / str(at)) for at in range(400)]
    sample = sample_photos(photos, 40, seed=0)
    assert (len(sample), len({photo.person for photo in sample})) == (40, 10)
    assert sample_photos(photos, 400, seed=0) == photos


def test_what_cannot_be_done_is_refused_with_the_cause(photos, options, tmp_path):
    few = tmp_path / "few"
    shutil.copytree(next(photos.iterdir()), few / "only")
    for arguments, cause in [
        (("evaluate", photos, "--measure", "best"), "no measure 'best'"),
        (("evaluate", few), "two people or more"),
        (("evaluate", photos, "--enroll", 5), "over 5 photo"),
        (("calibrate", few), "at least 20 people"),
        (("calibrate",), "either labelled photos or --gallery"),
        (("calibrate", "--gallery", "nope", "--data-dir", tmp_path / "data"), "no store"),
    ]:
        with pytest.raises(FaceoddsError, match=cause):
            run(*arguments, "-o", tmp_path / "out", *options)


@pytest.mark.thorough
def test_calibrate_makes_a_model_that_expects_these_photos_strangers(photos, options, tmp_path):
    printed = run("calibrate", photos, "-o", tmp_path / "ours", *options)
    assert "11 people held out" in printed
    assert "Strangers accepted by compare" in (tmp_path / "ours" / "README.md").read_text()
    ours, shipped = Model.load(tmp_path / "ours"), Model.load(shipped_folder("sface"))
    assert (ours.name, ours.encoder_fingerprint) == ("ours", shipped.encoder_fingerprint)
    # ORL's strangers are more alike than those that the shipped model knows.
    usual, theirs = (m.calibration["cosine"].prior.mean for m in (shipped, ours))
    assert theirs > usual + 0.1
    with pytest.raises(FaceoddsError, match="--replace"):
        run("calibrate", photos, "-o", tmp_path / "ours", *options)


@pytest.mark.thorough
def test_a_broken_promise_is_said_plainly_and_no_model_is_written(photos, options, tmp_path):
    muddled = shutil.copytree(photos, tmp_path / "muddled")
    first = sorted(muddled.iterdir())[0]
    shutil.copytree(first, muddled / "double")
    assert "promise does NOT hold" in run("evaluate", muddled, "-o", tmp_path / "report", *options)
    assert json.loads((tmp_path / "report" / "report.json").read_text())["broken_promises"]
    with pytest.raises(FaceoddsError, match=f"no model was written.*'double' and '{first.name}'"):
        run("calibrate", muddled, "-o", tmp_path / "ours", *options)
    assert not any((tmp_path / "ours").iterdir())


def test_evaluate_reports_by_a_column_of_the_manifest(photos, options, tmp_path):
    rows = [
        f"{folder.name},{folder / name},{'night' if at < 4 else 'day'}"
        for at, folder in enumerate(sorted(photos.iterdir()))
        for name in ("1.pgm", "2.pgm")
    ]
    manifest = tmp_path / "staff.csv"
    manifest.write_text("\n".join(["person,path,Work Shift", *rows]))
    printed = run("evaluate", manifest, "--group-by", "work shift", "-o", tmp_path, *options)
    day, night = json.loads((tmp_path / "report.json").read_text())["groups"]
    assert [(one["value"], one["rates"]["people"]) for one in (day, night)] == [
        ("day", PEOPLE - 4),
        ("night", 4),
    ]
    assert (night["rates"]["alone"]["people"], night["rates"]["as_minority"]["people"]) == (2, 10)
    assert night["rates"]["compare"]["accepted"]["trials"] == 24
    assert "work shift = night" in printed
    with pytest.raises(FaceoddsError, match=r"no column 'age'.*work_shift"):
        run("evaluate", manifest, "--group-by", "age", "-o", tmp_path, *options)


@pytest.mark.slow
def test_a_model_calibrated_on_a_gallery_serves_that_gallery(photos, weights_dir, tmp_path):
    data, folders = tmp_path / "data", sorted(photos.iterdir())
    with Server(data, "--weights-dir", weights_dir) as server:
        for folder in folders:
            server.ask("enroll", folder / "1.pgm", person=folder.name)
        before = server.ask("verify", folders[0] / "2.pgm", person=folders[0].name)
        run("calibrate", "--gallery", "default", "--data-dir", data, "-o", tmp_path / "ours")
    with Server(data, "--weights-dir", weights_dir, "--model", tmp_path / "ours") as server:
        after = server.ask("verify", folders[0] / "2.pgm", person=folders[0].name)
    assert (after["match"], after["score"]) == (True, before["score"])
    assert not np.isclose(after["false_match_rate"], before["false_match_rate"], atol=0)


def test_without_matplotlib_evaluate_gives_a_command_that_installs_only_that(
    photos, options, tmp_path, monkeypatch
):
    monkeypatch.setattr(report_files, "can_plot", lambda: False)
    arguments = ["evaluate", photos, "-o", tmp_path, "--max-photos=8", *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    command = shlex.split(result.stderr.partition("Install it with:")[2])
    assert command == [sys.executable, "-m", "pip", "install", "matplotlib"]
