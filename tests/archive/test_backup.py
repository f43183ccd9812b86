import json
import shutil
import stat
import zipfile
from contextlib import closing

import pytest
from sqlalchemy import select

from faceodds.archive.backup import back_up
from faceodds.archive.export import export_gallery
from faceodds.archive.restore import restore
from faceodds.calls import KeyCall
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import adopt_model, choose_model, read_model
from faceodds.errors import ConflictError, FaceoddsError, InvalidInputError, SetupError
from faceodds.settings import Settings
from faceodds.store import keys, tables
from faceodds.store.database import open_database
from tests.support.churn import Churn, contents_of, view_of
from tests.support.jobs import rewritten, unwatched
from tests.support.marks import marks_in_files, marks_of


@pytest.fixture(scope="module")
def original(tmp_path_factory, sface):
    """A store on SQLite after random writes, and its backup."""
    folder = tmp_path_factory.mktemp("original")
    with closing(open_database(Settings(data_dir=folder, database_url=None))) as database:
        churn = Churn(database, sface, seed=4).run(60, wholesale=0).run(100, growth=16)
        with database.write() as write:
            keys.create_key(write, KeyCall(name="door", galleries=["default"], rate_limit=5))
            keys.revoke_key(write, keys.create_key(write, KeyCall(name="lost")).key_id)
        churn.file = folder / "backup.zip"
        back_up(database, churn.file, unwatched, model=None, replace=False)
        yield churn


def rows_of(database, table):
    with database.read() as connection:
        return connection.execute(select(table).order_by(table.c.id)).all()


def test_a_restored_store_equals_the_original_on_either_database(
    original, settings, sface, tmp_path
):
    model, source = sface.model, original.database
    restore(settings, original.file, unwatched, replace=False)
    with closing(open_database(settings)) as restored:
        assert contents_of(restored) == original.galleries
        assert view_of(GalleryCache(restored, model), model) == view_of(
            GalleryCache(source, model), model
        )
        for table in (tables.galleries, tables.keys):
            assert rows_of(restored, table) == rows_of(source, table)
        *log, last = rows_of(restored, tables.audit)
        assert (log, log[-1].action) == (rows_of(source, tables.audit), "backup")
        assert last.action == "restore"

        # It takes writes, and can be backed up in its turn.
        churn = Churn(restored, sface, like=original).run(30)
        back_up(restored, tmp_path / "again.zip", unwatched, model=None, replace=False)
    third = Settings(data_dir=tmp_path / "third", database_url=None)
    restore(third, tmp_path / "again.zip", unwatched, replace=False)
    with closing(open_database(third)) as again:
        assert contents_of(again) == churn.galleries


def test_a_backup_is_of_one_moment_whatever_is_written_meanwhile(database, sface, tmp_path):
    churn = Churn(database, sface).run(40, wholesale=0)
    before = contents_of(database)
    back_up(database, tmp_path / "b.zip", lambda *_: churn.run(10), model=None, replace=False)
    elsewhere = Settings(data_dir=tmp_path / "elsewhere", database_url=None)
    restore(elsewhere, tmp_path / "b.zip", unwatched, replace=False)
    with closing(open_database(elsewhere)) as restored:
        assert contents_of(restored) == before != contents_of(database)


def test_a_restore_overwrites_only_when_told_to_and_never_under_a_service(
    original, database, settings, sface
):
    present = Churn(database, sface, first_serial=10**6).run(20, wholesale=0)
    cache = GalleryCache(database, sface.model)
    with pytest.raises(ConflictError, match="--replace"):
        restore(settings, original.file, unwatched, replace=False)
    with closing(open_database(settings)) as serving:
        adopt_model(serving, sface)
        with pytest.raises(ConflictError, match="A service is running"):
            restore(settings, original.file, unwatched, replace=True)
    assert contents_of(database) == present.galleries

    restore(settings, original.file, unwatched, replace=True)
    assert contents_of(database) == original.galleries
    expected = view_of(GalleryCache(original.database, sface.model), sface.model)
    assert view_of(cache, sface.model) == expected
    if settings.database_url is None:
        assert not marks_in_files(settings.data_dir) & marks_of(present.galleries)


def test_a_damaged_backup_restores_nothing(original, database, settings, sface, tmp_path):
    present = Churn(database, sface).run(20, wholesale=0)
    whole = original.file.read_bytes()
    with zipfile.ZipFile(original.file) as archive:
        last = archive.getinfo("audit/0.json").header_offset + 100
        first = next(name for name in archive.namelist() if name.endswith(".bin"))
    damaged = [
        whole[:last] + bytes([whole[last] ^ 1]) + whole[last + 1 :],
        rewritten(original.file, first, lambda content: content[:-1]),
        rewritten(original.file, first, lambda content: None),
        rewritten(
            original.file, "keys/0.json", lambda content: json.dumps(json.loads(content) * 2)
        ),
    ]
    for content in damaged:
        (tmp_path / "damaged.zip").write_bytes(content)
        with pytest.raises(InvalidInputError, match="is damaged"):
            restore(settings, tmp_path / "damaged.zip", unwatched, replace=True)
        assert contents_of(database) == present.galleries


def test_a_cut_foreign_or_newer_file_is_refused_before_any_store_is_made(
    original, sqlite_settings, tmp_path
):
    def newer(manifest):
        return json.dumps(json.loads(manifest) | {"format_version": 99, "galleries": "otherwise"})

    export_gallery(original.database, "default", tmp_path / "export", unwatched, replace=False)
    whole = original.file.read_bytes()
    for content, cause in (
        (b"", "not a faceodds backup"),
        (whole[: len(whole) // 2], "cut short"),
        (whole[:-1], "cut short"),
        (rewritten(original.file, "manifest.json", lambda _: None), "not a faceodds backup"),
        (rewritten(original.file, "manifest.json", newer), "format 99, from a newer release"),
        ((tmp_path / "export").read_bytes(), "Use `faceodds import`"),
    ):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(InvalidInputError, match=cause):
            restore(sqlite_settings, tmp_path / "file", unwatched, replace=False)
    assert not sqlite_settings.data_dir.exists()


def test_a_backup_is_private_whole_or_absent_and_replaces_only_its_own_kind(original, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    database, path = original.database, tmp_path / "backup.zip"
    assert stat.S_IMODE(original.file.stat().st_mode) == 0o600
    shutil.copy(original.file, path)
    with pytest.raises(KeyboardInterrupt):
        back_up(database, path, interrupt, model=None, replace=True)
    store = original.file.with_name("faceodds.sqlite")
    for target, replace in ((path, False), (tmp_path, True), (store, True), (path / "x", True)):
        with pytest.raises(FaceoddsError, match=target.name):
            back_up(database, target, unwatched, model=None, replace=replace)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == original.file.read_bytes()


def test_a_users_own_model_travels_with_the_backup(sqlite_settings, sface, tmp_path):
    folder, file = shutil.copytree(sface.folder, tmp_path / "mine"), tmp_path / "backup.zip"
    (folder / "network.onnx").write_bytes(b"a network")
    with closing(open_database(sqlite_settings)) as database:
        Churn(database, read_model(str(folder))).run(5, growth=100, wholesale=0)
        moved = folder.rename(tmp_path / "moved")
        with pytest.raises(SetupError, match="--model says where"):
            back_up(database, file, unwatched, model=None, replace=False)
        back_up(database, file, unwatched, model=str(moved), replace=False)
    shutil.rmtree(moved)
    elsewhere = Settings(data_dir=tmp_path / "elsewhere", database_url=None, model=None)
    restore(elsewhere, file, unwatched, replace=False)
    with closing(open_database(elsewhere)) as restored:
        source = choose_model(elsewhere, restored)
    assert source.model.fingerprint == sface.model.fingerprint
    assert (source.folder / "network.onnx").read_bytes() == b"a network"
