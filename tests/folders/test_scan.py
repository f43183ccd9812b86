import json
import os
import shutil

import pytest
from PIL import ExifTags, Image

from faceodds.folders import scan as scanning
from tests.support.photos import blank, encoded, opened


@pytest.fixture
def sent(monkeypatch):
    """The names of the files that scans have read to send."""
    names, read = [], scanning.bytes_of
    monkeypatch.setattr(scanning, "bytes_of", lambda path: names.append(path.name) or read(path))
    return names


@pytest.fixture
def two(folder_of, portraits):
    return folder_of("drive/photos", {"1.pgm": portraits[0][0], "2.pgm": portraits[1][0]})


def sources(client):
    return sorted(seen.source for seen in client.sightings.list())


def test_an_untidy_tree_is_scanned_once(run, scan, client, folder_of, portraits, sent, tmp_path):
    photo = portraits[0][0]
    files = {"a/b/face.PGM": photo, os.fsdecode(b"caf\xe9\x1b.pgm"): photo, "wall.mpo": blank()}
    clutter = {"face.xmp": b"<x/>", "clip.mov": b"", ".hidden/x.pgm": photo, "._x.pgm": b"\0"}
    folder = folder_of("photos", files | clutter | {"cut.jpg": b"\xff\xd8\xff", "Thumbs.db": b""})
    (folder / "a/loop").symlink_to(folder)
    (folder / "self.jpg").symlink_to("self.jpg")
    (folder / "twice.pgm").symlink_to("a/b/face.PGM")
    (folder / "outside.pgm").symlink_to(portraits[1][0])

    first = run("scan", folder)
    assert first.status == 4
    assert first.out.startswith("Added 2 sightings from 2 photos; 0 already there; 1 with no face;")
    assert f"Not used: {folder}/cut.jpg: " in first.err
    assert "Grouping (%): 100 of 100" in first.err
    assert f"Next: `faceodds groups --gallery {client.gallery}`" in first.err
    assert "1 .mov, 1 .xmp" in first.err
    assert first.err.count("Link not followed") == 3
    assert sources(client) == [f"{folder}/a/b/face.PGM", f"{folder}/caf\\xe9\x1b.pgm"]

    sent.clear()
    again = {"face.PGM": "unchanged", "caf\\xe9\\x1b.pgm": "unchanged", "wall.mpo": "no_face"}
    assert scan(folder, "--prune", status=4) == again | {"cut.jpg": "failed"}
    assert scan(folder / "a") == {"face.PGM": "unchanged"}
    assert "Grouped" not in run("scan", folder).err
    assert sent == []
    kept = b"".join(file.read_bytes() for file in (tmp_path / "cache").iterdir())
    assert not any(word in kept for word in (b"wall", b"photos", b"face.PGM"))
    assert scan(folder, "--follow-links", status=4)["outside.pgm"] == "added"


def test_a_stopped_scan_resumes_and_groups(run, client, folder_of, portraits, monkeypatch):
    folder = folder_of("photos", {photo.name: photo for photo in portraits[0][:3]})
    with monkeypatch.context() as patch:
        patch.setattr(scanning.Scan, "_settle", lambda *_: press_control_c())
        assert run("scan", folder).status == 130
    resumed = run("scan", folder, "--json")
    assert [one["outcome"] for one in json.loads(resumed.out)] == ["unchanged"] * 3
    assert [group.size for group in client.groups.list()] == [3]


def press_control_c():
    raise KeyboardInterrupt


def test_a_changed_file_is_sighted_anew_unless_its_faces_are_the_same(scan, client, two, portraits):
    def captioned(text):
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = text
        exif[ExifTags.Base.DateTime] = "2020:01:02 03:04:05"
        (two / "3.png").write_bytes(encoded(opened(portraits[2][0]), exif=exif))

    captioned("first")
    scan(two)
    before = {seen.source[-5:]: seen for seen in client.sightings.list()}
    captioned("the second")
    shutil.copyfile(portraits[3][0], two / "2.pgm")
    assert scan(two) == {"1.pgm": "unchanged", "2.pgm": "changed", "3.png": "unchanged"}
    after = list(client.sightings.list())
    assert [seen == before[seen.source[-5:]] for seen in after] == [True, True, False]
    (two / "2.pgm").write_bytes(blank())
    assert scan(two)["2.pgm"] == "changed"
    assert len(sources(client)) == 2


def test_only_prune_erases_and_only_what_is_gone_from_that_folder(
    run, scan, client, two, folder_of, portraits
):
    copy = shutil.copytree(two, two.with_name("photos 2"))
    for folder in (two, copy):
        assert set(scan(folder).values()) == {"added"}
    (two / "2.pgm").rename(two.parent / "aside")
    assert scan(two)["2.pgm"] == "gone"
    assert len(sources(client)) == 4
    assert scan(two, "--prune") == {"1.pgm": "unchanged", "2.pgm": "pruned"}
    assert sources(client) == [f"{copy}/1.pgm", f"{copy}/2.pgm", f"{two}/1.pgm"]
    (two.parent / "aside").rename(two / "2.pgm")
    assert scan(two)["2.pgm"] == "added"

    shutil.rmtree(two)
    two.mkdir()
    unmounted = run("scan", two, "--prune", "--as", two)
    assert (unmounted.status, "Is its drive mounted?" in unmounted.err) == (3, True)
    assert len(sources(client)) == 4


@pytest.mark.parametrize("on_this_machine", [True, False])
def test_a_tree_that_moved_is_known_again(run, scan, client, two, tmp_path, on_this_machine):
    scan(two)
    before = sources(client)
    moved = two.rename(tmp_path / "elsewhere")
    if not on_this_machine:
        shutil.rmtree(tmp_path / "cache")
    assert set(scan(moved).values()) == {"unchanged"}
    assert sources(client) == before
    assert f"--as {two}/" in run("scan", moved, "--prune").err
    (moved / "2.pgm").unlink()
    assert scan(moved, "--prune", "--as", two)["2.pgm"] == "pruned"


def test_another_drive_at_the_same_path_erases_nothing(scan, client, two, folder_of, portraits):
    scan(two)
    before = list(client.sightings.list())
    folder_of("drive/photos", {"1.pgm": portraits[2][0], "2.pgm": portraits[3][0]})
    assert scan(two, status=3) == {}
    assert set(scan(two, "--as", "card 2").values()) == {"added"}
    assert set(scan(two).values()) == {"unchanged"}
    assert list(client.sightings.list())[:2] == before


def test_what_was_erased_stays_so_until_it_is_asked_for(run, scan, client, two):
    scan(two)
    client.sightings.erase(source=f"{two}/2.pgm")
    os.utime(two / "2.pgm", (0, 0))
    assert scan(two) == {"1.pgm": "unchanged", "2.pgm": "erased"}
    (two / "2.pgm").rename(two / "3.pgm")
    later = run("scan", two)
    assert "; 1 left out since they were erased" in later.out
    assert "--again" not in later.out + later.err
    assert scan(two, "--again") == {"1.pgm": "unchanged", "3.pgm": "added"}
    shutil.copyfile(two / "3.pgm", two / "copy.pgm")
    assert scan(two)["copy.pgm"] == "added"
    client.sightings.erase(unknown=True)
    assert set(scan(two).values()) == {"erased"}


def test_a_file_that_cannot_be_read_is_skipped_but_an_unplugged_drive_stops_the_scan(
    scan, two, monkeypatch
):
    read = scanning.bytes_of
    monkeypatch.setattr(scanning, "bytes_of", lambda p: read(two if p.name == "1.pgm" else p))
    assert scan(two, status=4) == {"1.pgm": "failed", "2.pgm": "added"}
    monkeypatch.setattr(scanning, "bytes_of", lambda path: shutil.rmtree(two) or read(path))
    assert scan(two, status=3) == {}
