import shutil

import pytest

from tests.support.photos import blank, group


@pytest.fixture
def tree(tmp_path, portraits):
    """Three people with three photos each."""
    for name, photos in zip(("Ada", "Grace", "Zoë"), portraits, strict=False):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for photo in photos[:3]:
            shutil.copy(photo, tmp_path / "photos" / name)
    return tmp_path / "photos"


def faces_by_person(client):
    return {person.person: person.faces for person in client.people.list()}


def test_a_folder_tree_is_enrolled_and_a_second_run_adds_nothing(faceodds, client, gallery, tree):
    first = faceodds("enroll", tree, "--gallery", gallery)
    assert first[:2] == (0, "Enrolled 9 faces of 3 people; 0 already there; 0 not used.\n")
    assert "9 of 9" in first.err

    second = faceodds("enroll", tree, "--gallery", gallery)
    assert second[:2] == (0, "Enrolled 0 faces of 0 people; 9 already there; 0 not used.\n")
    assert faces_by_person(client) == {"Ada": 3, "Grace": 3, "Zoë": 3}


def test_each_photo_that_is_not_used_is_named_with_its_cause(faceodds, gallery, tree, portraits):
    (tree / "Ada" / "wall.png").write_bytes(blank())
    (tree / "Ada" / "both.png").write_bytes(group(portraits[0][5], portraits[1][5]))
    (tree / "Grace" / "notes\x1b[2J.txt").write_text("Born 1906")
    (tree / "Grace" / ".DS_Store").write_text("clutter")
    (tree / "loose.png").write_bytes(blank())

    run = faceodds("enroll", tree, "--gallery", gallery)

    assert run[:2] == (4, "Enrolled 9 faces of 3 people; 0 already there; 4 not used.\n")
    causes = dict(
        line.removeprefix(f"Not enrolled: {tree}/").split(": ", 1)
        for line in run.err.splitlines()
        if line.startswith("Not enrolled")
    )
    assert "No face" in causes["Ada/wall.png"]
    assert "--face largest" in causes["Ada/both.png"]
    assert "not an image" in causes["Grace/notes\\x1b[2J.txt"]
    assert "person's folder" in causes["loose.png"]


def test_files_and_folders_go_under_one_person(faceodds, client, gallery, tree, portraits):
    run = faceodds("enroll", "-p", "Ada L.", portraits[0][4], tree / "Ada", "--gallery", gallery)
    assert run.status == 0
    assert faces_by_person(client) == {"Ada L.": 4}


def test_a_spreadsheets_csv_is_enrolled(faceodds, client, gallery, tree):
    lines = ["Name;Photo", "007;Ada\\1.pgm", '"Hopper; Grace";Grace/1.pgm', "Nobody;lost.jpg"]
    (tree / "list.csv").write_text("\r\n".join(lines), "utf-8-sig")

    run = faceodds("enroll", tree / "list.csv", "--gallery", gallery)

    assert run.status == 4
    assert "line 4: there is no file 'lost.jpg'" in run.err
    assert faces_by_person(client) == {"007": 1, "Hopper; Grace": 1}


def test_one_face_under_two_labels_is_pointed_out(faceodds, client, gallery, portraits):
    client.enroll("Ada", portraits[0][0])
    run = faceodds("enroll", "-p", "Countess", portraits[0][2], "--gallery", gallery)
    assert run.status == 0
    assert "is enrolled as Countess but matches Ada" in run.err


def test_what_cannot_work_is_said_plainly(faceodds, gallery, portraits, tmp_path):
    photo = tmp_path / "wall.png"
    photo.write_bytes(blank())
    for arguments, status, words in [
        ([photo], 2, "--person"),
        ([photo, "-p", "Ada", "--gallery", gallery], 3, "No face"),
        ([photo, "-p", " "], 3, "label is empty"),
        ([tmp_path / "nowhere"], 3, "No such file"),
        ([photo, "-p", "Ada", "--gallery", "nowhere"], 3, "faceodds galleries create"),
        ([photo, "-p", "Ada", "--data-dir", tmp_path], 5, "faceodds serve"),
    ]:
        run = faceodds("enroll", *arguments)
        assert (run.status, words in run.err) == (status, True), run.err


def test_named_columns_become_metadata_and_the_others_are_reported(faceodds, client, gallery, tree):
    first, second, _ = (path.name for path in (tree / "Ada").iterdir())
    (tree / "people.csv").write_text(
        f"person,path,Member No.,desk,shoe\nAda King,Ada/{first},007,,38\n"
        f"Ada\u00a0King,Ada/{second},,12,38\n",
        "utf-8",
    )
    command = "enroll", tree / "people.csv", "--gallery", gallery

    assert faceodds(*command, "--metadata", "floor").status == 2
    assert faces_by_person(client) == {}
    run = faceodds(*command, "--metadata", "Member No.", "--metadata", "desk")

    assert run[:2] == (0, "Enrolled 2 faces of 1 person; 0 already there; 0 not used.\n")
    assert "ignoring the columns shoe." in run.err
    assert client.people.find("Ada King").metadata == {"Member No.": "007", "desk": "12"}
