"""Folder trees and manifests, as people, file managers and spreadsheets leave them."""

import unicodedata

import pytest

from faceodds.datasets.pairs_file import read_pairs
from faceodds.datasets.photos import read_labelled_photos
from faceodds.errors import InvalidInputError

EYES = "person,path,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(source):
    return [(photo.person, photo.path.name) for photo in read_labelled_photos(source).photos]


def manifest(root, text, encoding="utf-8"):
    make(root, "in/a.jpg", "in/b.jpg")
    (root / "list.csv").write_bytes(text.encode(encoding))
    return root / "list.csv"


def test_a_tree_passes_over_clutter_silently_and_reports_the_rest(tmp_path):
    make(tmp_path, "Ann/2.jpg", "Ann/1", "Ann/old/3.png", "Bob/1.jpg", "loose.jpg")
    make(tmp_path, ".DS_Store", "Ann/Thumbs.db", "Ann/._1", "__MACOSX/Ann/x", "Cy/desktop.ini")
    (tmp_path / "Bob/loop").symlink_to(tmp_path)
    assert listed(tmp_path) == [("Ann", "1"), ("Ann", "2.jpg"), ("Ann", "3.png"), ("Bob", "1.jpg")]
    reported = [entry.where for entry in read_labelled_photos(tmp_path).passed_over]
    assert reported == [str(tmp_path / name) for name in ("Bob/loop", "Cy", "loose.jpg")]


def test_a_label_is_the_same_whether_or_not_its_accents_are_composed(tmp_path):
    make(tmp_path, unicodedata.normalize("NFD", "Zoë/é.jpg"))
    assert listed(tmp_path)[0][0] == "Zoë"
    assert listed(manifest(tmp_path, "person,path\nZoë,Zoë/é.jpg"))[0][0] == "Zoë"


@pytest.mark.parametrize(
    "text",
    [
        'person,path\n"Lee, Ann",in/a.jpg\n007,in/b.jpg\n',
        "\ufeffPerson;Path\r\nLee, Ann;in\\a.jpg\r\n;\r\n007;in\\b.jpg",
        "sep=;\nStaff photos\n\n;File ;Name;Notes\n; in/a.jpg;Lee, Ann ;new\n;in/b.jpg;007\n",
        "label\timage\rLee, Ann\tin/a.jpg\rlabel\timage\r007\tin/b.jpg\r",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    assert listed(manifest(tmp_path, text)) == [("Lee, Ann", "a.jpg"), ("007", "b.jpg")]


def test_a_manifest_may_give_the_eyes_or_say_that_a_photo_is_a_crop(tmp_path):
    header = "person;path;Left eye X;Left eye Y;Right eye X;Right eye Y;Crop\n"
    text = header + "Ann;in/a.jpg;30,5;40;60.25;41;\nBob;in/b.jpg;;;;;TRUE"
    photos = read_labelled_photos(manifest(tmp_path, text)).photos
    assert [(p.eyes, p.is_crop) for p in photos] == [
        (((30.5, 40), (60.25, 41)), False),
        (None, True),
    ]


def test_lines_that_cannot_be_used_are_reported_by_number(tmp_path):
    text = "person,path\nAnn,in/a.jpg\n,in/b.jpg\nBob,gone.jpg\nAnn,in/a.jpg\n"
    found = read_labelled_photos(manifest(tmp_path, text))
    assert len(found.photos) == 1
    assert [entry.where[-6:] for entry in found.passed_over] == ["line 3", "line 4", "line 5"]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("Ann,in/a.jpg", "utf-8", "no header"),
        ("person,path\n", "utf-8", "No labelled photos"),
        ("person,path,person\nAnn,in/a.jpg,Bob", "utf-8", "two columns"),
        ("person,path\nZoë,in/a.jpg", "cp1252", "CSV UTF-8"),
        ("person,path,crop\nAnn,in/a.jpg,maybe", "utf-8", "line 2: crop"),
        ('person,path\n"Ann,in/a.jpg\nBob,in/b.jpg', "utf-8", "line 3"),
        (EYES + "Ann,in/a.jpg,30,40,,", "utf-8", "line 2: right_eye_x"),
        (EYES + "Ann,in/a.jpg,nan,40,60,40", "utf-8", "number of pixels"),
        (EYES + 'Ann,in/a.jpg,"1,234",40,60,40', "utf-8", "thousands"),
    ],
)
def test_a_manifest_that_could_be_misread_is_refused_with_the_cause(
    tmp_path, text, encoding, cause
):
    with pytest.raises(InvalidInputError, match=cause):
        read_labelled_photos(manifest(tmp_path, text, encoding))


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match="nowhere"):
        read_labelled_photos(tmp_path / "nowhere")


def pairs_of(root, text):
    make(root, "lfw/Ann/Ann_0001.jpg", "lfw/Ann/Ann_0012.jpg", "lfw/Bob/Bob_0001.jpg")
    (root / "pairs.txt").write_text(text)
    return read_pairs(root / "pairs.txt", read_labelled_photos(root / "lfw").photos)


def test_a_pairs_file_gives_folds_of_same_and_different_people(tmp_path):
    pairs = pairs_of(tmp_path, "2\t1\nAnn\t1\t12\nAnn\t1\tBob\t1\n\nAnn 12 1\nBob 1 Ann 12\n")
    assert [(pair.same, pair.fold) for pair in pairs] == [(1, 0), (0, 0), (1, 1), (0, 1)]
    assert pairs[0].second.path.name == "Ann_0012.jpg"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ann 1 12\nAnn 1 Bob 1\nAnn 1 12", "first line"),
        ("10 300\nAnn 1 12\nAnn 1 Bob 1", "holds 2 pairs"),
        ("1\nAnn 1 12\nAnn 1 Bob 7", "line 3: 'Bob' has no photo numbered 7"),
        ("1\nAnn 1 12\nAnn Bob", "line 3 must be"),
    ],
)
def test_a_pairs_file_that_does_not_fit_the_photos_is_refused(tmp_path, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        pairs_of(tmp_path, text)
