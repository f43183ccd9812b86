"""The tests of sightings that hold on any database, again on PostgreSQL."""

import pytest

from tests.sightings.test_groups import *  # noqa: F403
from tests.sightings.test_keeping import *  # noqa: F403
from tests.support import postgres
from tests.support.server import Server

pytestmark = pytest.mark.thorough


@pytest.fixture(scope="module")
def server(tmp_path_factory, weights_dir):
    with postgres.any_server() as host, postgres.new_database(host) as url:
        env = {"FACEODDS_DATABASE_URL": url, "FACEODDS_API_KEY": "k" * 32}
        data_dir = tmp_path_factory.mktemp("replica") / "data"
        with Server(data_dir, "--weights-dir", weights_dir, env=env) as server:
            yield server
