import csv
import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.support.photos import blank, encoded, group, opened


@pytest.fixture
def photos(client, portraits, tmp_path, monkeypatch):
    """The working folder, with Ada enrolled."""
    monkeypatch.chdir(tmp_path)
    client.enroll("Ada", portraits[0][0])
    shutil.copy(portraits[0][0], "ada-1.pgm")
    shutil.copy(portraits[0][2], "ada-2.pgm")
    shutil.copy(portraits[1][0], "stranger.pgm")
    (tmp_path / "both.png").write_bytes(group(portraits[1][0], portraits[0][2]))
    (tmp_path / "wall.png").write_bytes(blank())
    (tmp_path / "notes.txt").write_text("text")
    return tmp_path


@pytest.fixture
def identify(faceodds, gallery, photos):
    return lambda *arguments: faceodds("identify", *arguments, "--gallery", gallery)


def test_the_table_names_a_match_and_no_stranger(identify):
    run = identify("both.png", "wall.png")
    assert run.status == 0
    assert [line.split()[:2] for line in run.out.splitlines()] == [
        ["Photo", "Person"],
        ["both.png", "(unknown)"],
        ["both.png", "Ada"],
        ["wall.png", "(no"],
    ]
    assert run.out.count("Ada") == 1


def test_csv_has_a_row_for_each_face_and_each_photo_without_one(identify):
    run = identify("both.png", "wall.png", "notes.txt", "--csv")
    rows = list(csv.DictReader(run.out.splitlines()))
    assert run.status == 4
    assert [(row["photo"], row["outcome"], row["person"]) for row in rows] == [
        ("both.png", "unknown", ""),
        ("both.png", "match", "Ada"),
        ("wall.png", "no_face", ""),
        ("notes.txt", "error", ""),
    ]
    assert float(rows[1]["false_match_rate"]) <= 1e-4
    assert int(rows[0]["x"]) < 260 < int(rows[1]["x"])


def test_json_holds_the_services_whole_answer(identify, client):
    found, lost = json.loads(identify("ada-2.pgm", "lost.jpg", "--json").out)
    assert found == {"photo": "ada-2.pgm", **client.identify("ada-2.pgm").model_dump(mode="json")}
    assert lost["problem"]["code"] == "unreadable_photo"


def test_the_exit_status_tells_unknown_from_failure(identify):
    assert identify("ada-2.pgm", "stranger.pgm").status == 0
    assert identify("stranger.pgm", "wall.png").status == 1
    assert identify("ada-2.pgm", "--max-false-match-rate", "1e-300").status == 1
    assert identify("ada-2.pgm", "--json", "--csv").status == 2
    assert identify("notes.txt").status == 3
    wrong = identify("ada-2.pgm", "stranger.pgm", "--measure", "tape")
    assert (wrong.status, wrong.err.count("Unknown measure")) == (3, 1)


def test_drawn_copies_are_upright_and_kept_apart(identify, photos):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned = encoded(opened(photos / "both.png").rotate(90, expand=True), "JPEG", exif=exif)
    for folder in ("album/a", "album/b"):
        (photos / folder).mkdir(parents=True)
        (photos / folder / "1.jpg").write_bytes(turned)

    assert identify("album", "--draw", "album").status == 0

    for folder in ("album/a", "album/b"):
        assert (photos / folder / "1.jpg").read_bytes() == turned
        red, green, _ = np.asarray(opened(photos / folder / "1.identified.jpg"), int).T
        assert red.shape == (520, 320)
        unknown, match = (np.nonzero(tint > 60)[0] for tint in (red - green, green - red))
        assert unknown.max() < 260 < match.min()


def test_verify_answers_in_its_exit_status(faceodds, client, gallery, photos):
    def verify(*arguments):
        return faceodds("verify", *arguments, "--gallery", gallery)

    yes, no = verify("Ada", "ada-2.pgm"), verify("Ada", "stranger.pgm", "--json")
    assert (yes.status, yes.out.startswith("Match")) == (0, True)
    assert (no.status, json.loads(no.out)["match"]) == (1, False)
    assert verify("Ada", "wall.png").status == verify("Grace", "ada-2.pgm").status == 3

    client.people.update(client.people.find("Ada").person_id, suspended=True)
    suspended = verify("Ada", "ada-2.pgm")
    assert (suspended.status, "suspended" in suspended.out) == (1, True)


def test_compare_answers_and_explains(faceodds, photos):
    same = faceodds("compare", "ada-1.pgm", "ada-2.pgm", "--explain")
    different = faceodds("compare", "ada-1.pgm", "stranger.pgm")
    assert (same.status, "(intercept)" in same.out) == (0, True)
    assert (different.status, different.out.startswith("No match")) == (1, True)
