"""A store that is deleted, damaged or out of room."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from faceodds.errors import SetupError, UnavailableError
from faceodds.store import galleries, tables
from faceodds.store.database import SQLITE_FILE, open_database
from tests.support.churn import Churn, contents_of
from tests.support.jobs import command
from tests.support.server import Server, body_of, clean_environment, problem_of

PAGE = 4096


def zero_root_of(database, name):
    with database.read() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        root = f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'"
        page = connection.exec_driver_sql(root).scalar()
    zero_page(database.place, page)


def zero_page(path, page):
    """In another process: closing the file in this one would drop SQLite's locks on it."""
    place = f"of={path}", f"bs={PAGE}", f"seek={page - 1}", "count=1", "conv=notrunc"
    subprocess.run(["dd", "if=/dev/zero", *place], check=True, capture_output=True)


def test_a_service_whose_store_is_deleted_takes_nothing_and_is_not_ready(tmp_path, portraits):
    with Server(tmp_path / "data", "--model=builtin") as server:
        server.ask("enroll", portraits[0][0], person="Ada")
        for path in server.data_dir.glob("faceodds.sqlite*"):
            path.unlink()
        assert problem_of(server.send("enroll", portraits[1][0], person="Bob")) == (
            503,
            "store_gone",
        )
        assert problem_of(server.http.get("/health")) == (503, "store_gone")
        assert body_of(server.http.get("/health/live"))
        assert not (server.data_dir / SQLITE_FILE).exists()


@pytest.mark.parametrize(
    "mishap",
    [
        lambda path: path.with_name(f"{path.name}-wal").unlink(),
        lambda path: os.truncate(path, 0),
        lambda path: (path.unlink(), path.write_bytes(bytes(PAGE))),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["log deleted", "emptied", "replaced", "folder deleted"],
)
def test_no_write_is_acknowledged_into_files_that_have_gone(sqlite_settings, mishap):
    with closing(open_database(sqlite_settings)) as database:

        def write_meanwhile():
            with database.write() as write:
                galleries.create_gallery(write, "staff")
                mishap(sqlite_settings.data_dir / SQLITE_FILE)

        for step in (write_meanwhile, database.check_health):
            with pytest.raises(UnavailableError, match="deleted, moved or emptied"):
                step()


@pytest.mark.parametrize("name", ["crops", "free_slots", "faces", "faces_by_uuid", "audit"])
def test_a_zeroed_root_page_is_found_unasked(sqlite_settings, name):
    assert name in {*tables.metadata.tables, *(index.name for index in tables.faces.indexes)}
    with closing(open_database(sqlite_settings)) as database:
        database.check_health()
        zero_root_of(database, name)
        with pytest.raises(SetupError, match=r"damaged.*restore FILE --replace"):
            database.check_health()


def test_a_service_on_a_damaged_store_is_not_ready(sqlite_settings, tmp_path):
    here = "--data-dir", sqlite_settings.data_dir
    with Server(sqlite_settings.data_dir, "--model=builtin") as server:
        command("backup", tmp_path / "backup.zip", *here)
        with closing(open_database(sqlite_settings)) as database:
            zero_root_of(database, "crops")
        assert problem_of(server.http.get("/health")) == (503, "store_damaged")
        assert "is running" in command("restore", tmp_path / "backup.zip", "--replace", *here)[1]


@pytest.mark.parametrize("damage", ["people", "state", "changes", "header", "empty"])
def test_a_damaged_store_is_restored_as_its_error_advises(sqlite_settings, sface, tmp_path, damage):
    folder, backup = sqlite_settings.data_dir, tmp_path / "backup.zip"
    with closing(open_database(sqlite_settings)) as database:
        kept = Churn(database, sface).run(5, wholesale=0).galleries
        command("backup", backup, "--data-dir", folder)
        if damage not in ("header", "empty"):
            zero_root_of(database, damage)
    if damage == "header":
        zero_page(folder / SQLITE_FILE, 1)
    if damage == "empty":
        os.truncate(folder / SQLITE_FILE, 0)
        with pytest.raises(SetupError, match=r"it is empty.*--replace"):
            open_database(sqlite_settings)
    assert command("restore", backup, "--replace", "--data-dir", folder)[1] is None
    with closing(open_database(sqlite_settings)) as database:
        database.check_health()
        assert contents_of(database) == kept
    assert not list(folder.glob("restoring-*"))


ON_A_FULL_DISK = """
import sys
from contextlib import closing, suppress
from pathlib import Path
from faceodds.settings import Settings
from faceodds.store.database import open_database
from tests.support.jobs import command

disk, backup = map(Path, sys.argv[1:])
here = "--data-dir", disk / "data"

def fill():
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        for _ in range(10_000):
            filler.write(bytes(4096))

ids = [command("keys", "create", "door", *here)[0].split("key ")[1][:36] for _ in range(3)]
with closing(open_database(Settings(data_dir=here[1]))) as as_a_service_would:
    fill()
    assert "disk is full" in command("keys", "create", "gate", *here)[1]
    for key_id in ids[:2]:
        assert command("keys", "revoke", key_id, *here)[1] is None
        fill()
fill()
assert command("backup", backup, *here)[1] is None
fill()
assert command("keys", "revoke", ids[2], *here)[1] is None
assert command("keys", "list", *here)[0].count("revoked") == 3
(disk / "filler").unlink()
assert command("keys", "create", "gate", *here)[1] is None
"""


def test_a_full_disk_lets_keys_be_revoked_and_a_backup_be_made_elsewhere(tmp_path, request):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = "unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && "$@"', disk
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("needs to mount a small tmpfs in a namespace of its own")
    run = subprocess.run(
        [*mounted, sys.executable, "-c", ON_A_FULL_DISK, disk, tmp_path / "backup.zip"],
        env=clean_environment(),
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert command("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "new")[1] is None
