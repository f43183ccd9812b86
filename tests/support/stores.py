"""Fixtures for stores on either database. Import them into a folder's conftest.py."""

from contextlib import closing
from dataclasses import replace

import pytest

from faceodds.engine.models import pipeline_for, read_model
from faceodds.settings import Settings
from faceodds.store.database import open_database
from tests.support import postgres
from tests.support.jobs import face_in


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.any_server() as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    with postgres.new_database(postgres_server) as url:
        yield url


@pytest.fixture
def sqlite_settings(tmp_path):
    return Settings(data_dir=tmp_path / "data", database_url=None, model=None, api_key=None)


@pytest.fixture
def postgres_settings(tmp_path, postgres_url):
    return Settings(
        data_dir=tmp_path / "replica", database_url=postgres_url, model=None, api_key=None
    )


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request):
    """Those of a store that is not made yet."""
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture
def database(settings):
    with closing(open_database(settings)) as database:
        yield database


@pytest.fixture(scope="session")
def sface():
    return read_model("sface")


@pytest.fixture
def retrained(sface, tmp_path):
    """Another trained part on the same encoder, which gives other templates."""
    projector = replace(sface.model.projector, vectors=-sface.model.projector.vectors)
    replace(sface.model, projector=projector).save(tmp_path / "retrained")
    return read_model(str(tmp_path / "retrained"))


@pytest.fixture(scope="session")
def builtin():
    return read_model("builtin")


@pytest.fixture(scope="session")
def builtin_faces(builtin, portraits):
    """`builtin_faces[person][photo]`, for the first two photos of four of the portraits."""
    pipeline = pipeline_for(builtin, None)
    return [[face_in(pipeline, path) for path in photos[:2]] for photos in portraits[:4]]
