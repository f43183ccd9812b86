"""A real PostgreSQL for tests: the one in FACEODDS_TEST_POSTGRES_URL, or one from PATH."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from tests.support.server import free_port

URL_VARIABLE = "FACEODDS_TEST_POSTGRES_URL"
PASSWORD = "not-for-any-log"
# PostgreSQL refuses to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


class Cluster:
    """A server of our own on loopback, which a test may stop. Use it in a `with` block."""

    def __init__(self):
        initdb = shutil.which("initdb")
        if initdb is None:
            pytest.skip("needs PostgreSQL's initdb on PATH; .ci/postgres installs it")
        self._programs = Path(initdb).resolve().parent
        self._port = free_port()
        self.url = f"postgresql://faceodds:{PASSWORD}@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="faceodds-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if _USER:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, _USER)
        self._run(
            *("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=faceodds"),
            *("--auth=password", "--pwfile=password"),
        )
        self.start()
        return self

    def __exit__(self, *error):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k ''"
        self._run("pg_ctl", "start", "--log=log", f"--options={options}")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", f"--mode={mode}")

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, *arguments, "--pgdata=data"],
            cwd=self._folder,
            user=_USER,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr


@contextmanager
def any_server():
    """The URL of a database whose user may create others."""
    if url := os.environ.get(URL_VARIABLE):
        yield url
    else:
        with Cluster() as cluster:
            yield cluster.url


@contextmanager
def new_database(server_url):
    name = f"faceodds_test_{uuid.uuid4().hex[:12]}"
    execute(server_url, f"CREATE DATABASE {name}")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
