import shutil
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import exc, make_url

from faceodds.access.first_key import ensure_admin_key
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import adopt_model
from faceodds.errors import SetupError
from faceodds.settings import Settings
from faceodds.store import migrations, tables
from faceodds.store.backends.postgres import Postgres
from faceodds.store.database import SQLITE_FILE, open_database
from faceodds.store.migrations.upgrade import FORMAT, FORMAT_TABLE, stored_format
from tests.support.churn import Churn, contents_of
from tests.support.server import free_port, run_faceodds


def test_the_migrations_make_exactly_the_schema(database):
    assert ScriptDirectory(Path(migrations.__file__).parent).get_current_head() == FORMAT
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": FORMAT_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def test_stores_opened_together_migrate_once_and_share_one_key(settings):
    together = threading.Barrier(4)

    def start(_):
        together.wait()
        with closing(open_database(settings)) as database:
            return ensure_admin_key(database, settings.key_file), contents_of(database)

    with ThreadPoolExecutor(together.parties) as pool:
        started = list(pool.map(start, range(together.parties)))
    assert started == [(settings.key_file.read_text().strip(), {"default": {}})] * 4


def test_a_store_from_a_newer_release_is_refused_and_left_alone(database, settings):
    with database.write() as write:
        write.connection.exec_driver_sql(f"UPDATE {FORMAT_TABLE} SET version_num = '9999'")
    with pytest.raises(SetupError, match=r"format 9999, from a newer release.*Upgrade faceodds"):
        open_database(settings)
    with database.read() as connection:
        assert stored_format(connection) == "9999"


def test_a_damaged_model_stops_start_up_with_its_cause(tmp_path, sface):
    folder = shutil.copytree(sface.folder, tmp_path / "model")
    arrays = bytearray((folder / "arrays.npz").read_bytes())
    arrays[len(arrays) // 2] ^= 0xFF
    (folder / "arrays.npz").write_bytes(arrays)
    started = run_faceodds("serve", "--data-dir", tmp_path / "data", "--port", 0, "--model", folder)
    assert started.returncode == 3
    assert f"The model in {folder} is damaged" in started.stderr
    assert "Traceback" not in started.stderr


def test_a_file_that_is_no_database_is_refused_and_left_alone(sqlite_settings):
    sqlite_settings.data_dir.mkdir()
    path = sqlite_settings.data_dir / SQLITE_FILE
    path.write_text("somebody's notes\n" * 100)
    with pytest.raises(SetupError, match=r"Cannot open the store at .*not a database"):
        open_database(sqlite_settings)
    assert path.read_text() == "somebody's notes\n" * 100


def test_a_damaged_page_is_reported_as_such(sqlite_settings, sface):
    with closing(open_database(sqlite_settings)) as database:
        Churn(database, sface).run(5, growth=100, wholesale=0)
        with database.read() as connection:
            root = "SELECT rootpage FROM sqlite_schema WHERE name = 'vectors'"
            page = connection.exec_driver_sql(root).scalar()
    with (sqlite_settings.data_dir / SQLITE_FILE).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    damaged = pytest.raises(SetupError, match=r"The store is damaged.*Restore a backup")
    with closing(open_database(sqlite_settings)) as database, damaged:
        GalleryCache(database, sface.model)


def test_a_silent_database_is_given_up_once_for_all_who_wait():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        backend = Postgres(make_url(f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/faces"))
        for cause in ("timeout expired", "has just timed out"):
            with pytest.raises(exc.OperationalError, match=cause):
                backend.engine.connect()


def test_opening_a_store_that_must_exist_makes_none(settings):
    for _ in range(2):
        with pytest.raises(SetupError, match="There is no store at"):
            open_database(settings, create=False)
    assert not settings.data_dir.exists()


def test_only_the_owner_can_read_a_data_directory(sqlite_settings, sface):
    with closing(open_database(sqlite_settings)) as database:
        adopt_model(database, sface)
        ensure_admin_key(database, sqlite_settings.key_file)
        paths = [sqlite_settings.data_dir, *sqlite_settings.data_dir.iterdir()]
        assert len(paths) >= 5
        assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_first_start_keeps_the_key_file_of_another_store(database, settings):
    settings.data_dir.mkdir(exist_ok=True)
    settings.key_file.write_text("the key to another store\n")
    assert ensure_admin_key(database, settings.key_file).startswith("fo_")
    assert (settings.data_dir / "api-key.previous").read_text() == "the key to another store\n"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/faces",
        "postgresql://me@127.0.0.1:{port}/faces?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{port}/faces",
        "postgresql://me:hunter2@127.0.0.1:port/faces",
        "mysql://me:hunter2@127.0.0.1:{port}/faces",
        "hunter2",
    ],
)
def test_no_error_shows_the_databases_password(url):
    with pytest.raises(SetupError) as refusal:
        open_database(Settings(database_url=url.format(port=free_port())))
    assert "hunter2" not in str(refusal.value)
