import csv
import json
import time
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceodds.folders.copies import folder_names, safe_name
from tests.support import photos


@pytest.fixture
def party(run, folder_of, portraits):
    """Three photos each of two people. Several have the same name."""
    files = {f"{n}/{who}.pgm": portraits[who][n] for who in (0, 1) for n in range(3)}
    folder = folder_of("party", files)
    assert run("scan", folder).status == 0
    return folder


def rows_of(done):
    return list(csv.DictReader(done.out.splitlines()))


def contents(folder):
    return sorted(file.read_bytes() for file in folder.iterdir())


def test_groups_are_named_corrected_and_erased(run, client, party, portraits):
    def sizes():
        return [(row["size"], row["person"]) for row in rows_of(run("groups", "--csv"))]

    found = json.loads(run("find", portraits[0][3], "--json").out)
    assert [seen["source"] for seen in found] == [f"{party}/{n}/0.pgm" for n in range(3)]
    group = found[0]["group_id"]
    assert "Enrolled" in run("groups", "name", group, "=Ada").out
    assert len(rows_of(run("find", "--person", "=Ada", "--csv"))) == 3
    assert run("groups", "reject", group, "0.pgm").status == 3
    assert run("groups", "reject", group, "1/0.pgm").status == 0
    assert sizes() == [("3", ""), ("2", "'=Ada")]
    (undone,) = rows_of(run("groups", "undo", "--csv"))
    assert (undone["action"], undone["group_id"], undone["size"]) == ("reject", group, "2")
    assert [(edit.person, edit.size) for edit in client.edits.list()] == [("=Ada", 3)]
    (apart,) = rows_of(run("groups", "split", group, found[0]["sighting_id"], "--csv"))
    assert len(rows_of(run("groups", "show", apart["group_id"], "--csv"))) == 1
    assert run("groups", "merge", apart["group_id"], "--into", group).status == 0
    assert json.loads(run("groups", "unname", group, "--json").out)["group"]["size"] == 3
    assert rows_of(run("groups", "edits", "--csv"))[0]["action"] == "unname"

    assert run("find", portraits[1][3], "--erase", typed="n\n").status == 1
    assert len(sizes()) == 2
    assert "Erased 3 sightings" in run("find", portraits[1][3], "--erase", "--yes").err
    assert run("find", portraits[1][3]).status == 1
    assert json.loads(run("groups", "erase", group, "--yes", "--json").out) == {"erased": 3}
    assert {(edit.person, edit.size) for edit in client.edits.list()} == {(None, 0)}
    assert client.galleries.get(client.gallery).sightings == 0


def test_short_ids_and_names_stand_for_groups_but_never_by_a_guess(run, client, party, portraits):
    _, row, *_ = run("find", portraits[0][3]).out.splitlines()
    sighting, group, day, minute, source = row.split(maxsplit=4)
    (seen,) = client.sightings.list(source=source)
    assert (sighting, group) == (seen.sighting_id[:8], seen.group_id[:8])
    assert f"{day} {minute}" == time.strftime("%F %R", time.localtime(seen.seen_at.timestamp()))
    assert run("groups", "name", group[:7], "Hugo Chávez").status == 3
    assert run("groups", "name", f"unknown {group}", "Hugo Chávez").status == 0
    for command in (("find", "-p"), ("groups", "show"), ("people", "delete")):
        assert "Did you mean 'Hugo Chávez'?" in run(*command, "hugo chavez").err

    (apart,) = rows_of(run("groups", "split", "Hugo Chávez", sighting, "--csv"))
    listed = run("groups")
    assert (apart["group_id"][:8] in listed.out, "1 unnamed group" in listed.err) == (False, True)
    assert apart["group_id"][:8] in run("groups", "--min-size", 1).out
    assert run("groups", "name", apart["group_id"], "Hugo Chávez").status == 0
    assert len(rows_of(run("groups", "show", "Hugo Chávez", "--csv"))) == 3
    assert "stands for 2 groups" in run("groups", "erase", "Hugo Chávez", "--yes").err
    latest = run("groups", "edits").out.splitlines()[1]
    assert "1 sighting of Hugo Chávez" in run("groups", "undo", latest.split()[0]).out


def test_a_photo_of_two_faces_needs_a_choice(run, folder_of, portraits):
    both = folder_of("sought", {"both.png": photos.group(portraits[0][3], portraits[1][3])})
    refused = run("find", both / "both.png")
    assert (refused.status, "--face largest" in refused.err) == (3, True)
    assert run("find", both / "both.png", "--face", "largest").status == 1


def test_copies_come_only_from_the_folder_and_go_only_into_the_target(
    run, client, party, portraits, folder_of, tmp_path
):
    secret = folder_of("private", {"secret.pgm": b"secret"}) / "secret.pgm"
    (party / "link.pgm").symlink_to(secret)
    for source in (str(secret), f"{party}/../private/secret.pgm", f"{party}/link.pgm"):
        client.sightings.add(source, portraits[0][0])
    assert rows_of(run("groups", "update", "--csv"))[0]["grouped"] == "3"
    ada, other = client.groups.list()
    client.groups.name(ada.group_id, "../../CON")
    target = folder_of("sorted", {f"unknown {other.group_id[:8]}/1.pgm": b"mine"})
    before = set(tmp_path.rglob("*"))

    for _ in range(2):
        copied = run("groups", "--from", party, "--copy-to", target)
        assert (copied.status, copied.err.count("it is no photo below")) == (4, 3)
    named, unnamed = sorted(target.iterdir())
    assert contents(named) == sorted(photo.read_bytes() for photo in portraits[0][:3])
    assert contents(unnamed) == sorted([b"mine", *(p.read_bytes() for p in portraits[1][:3])])
    assert all(path.is_relative_to(target) for path in set(tmp_path.rglob("*")) - before)

    (tmp_path / "links").mkdir()
    (tmp_path / "links" / unnamed.name).symlink_to(secret.parent)
    assert run("groups", "--unknown", "--from", party, "--link-to", tmp_path / "links").status == 3
    assert contents(secret.parent) == [b"secret"]

    moved, hers = party.rename(tmp_path / "moved"), tmp_path / "hers"
    for _ in range(2):
        assert run("find", portraits[1][3], "--from", moved, "--link-to", hers).status == 0
    assert sorted(link.readlink() for link in hers.iterdir()) == sorted(moved.glob("*/1.pgm"))
    assert run("find", portraits[1][3], "--copy-to", hers).status == 2


@settings(derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["..", " . ", "nul", "COM1.txt", "C:\\x", "é" * 255, "-rf"]))
def test_any_text_makes_one_plain_name(text):
    name = safe_name(text)
    assert PureWindowsPath(name).parts == (name,)
    assert not PureWindowsPath(name).is_reserved()
    assert not name.startswith((".", "-"))
    assert len(name.encode()) < 240


def test_labels_that_a_file_system_would_confuse_get_folders_of_their_own():
    names = folder_names({"1": "Ada", "2": "ADA", "3": "a/b", "4": "a?b", "5": "Bo", "6": None})
    assert list(names.values()) == ["Ada 1", "ADA 2", "a_b 3", "a_b 4", "Bo", "unknown 6"]
