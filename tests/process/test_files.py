import stat
from contextlib import suppress

from faceodds.process.files import atomic_write, staged_files


def contents_of(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_appears_only_when_it_is_whole_and_is_private(tmp_path):
    path = tmp_path / "secret"
    with atomic_write(path) as file:
        file.write(b"new")
        assert not path.exists()
    assert contents_of(tmp_path) == {"secret": "new"}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_interrupted_write_leaves_the_old_files_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with suppress(KeyboardInterrupt), atomic_write(tmp_path / "a") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    with suppress(KeyboardInterrupt), staged_files(tmp_path) as staged:
        (staged / "a").write_text("new")
        raise KeyboardInterrupt
    assert contents_of(tmp_path) == {"a": "old"}


def test_staged_files_join_those_that_are_there(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    with staged_files(tmp_path) as staged:
        for name in "bc":
            (staged / name).write_text("new")
    assert contents_of(tmp_path) == {"a": "old", "b": "new", "c": "new"}
