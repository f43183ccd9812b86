import uuid

import pytest

from tests.api.compreface.dialect import Dialect
from tests.support.commands import client, faceodds, own_environment  # noqa: F401


@pytest.fixture
def dialect_for(server, gallery):
    """With a UUID for a key, as CompreFace's users have."""

    def make(role, galleries=(gallery,)):
        key = server.new_key(role, galleries=galleries, key=str(uuid.uuid4()))
        return Dialect(server, key["key"])

    return make


@pytest.fixture
def dialect(dialect_for):
    with dialect_for("enroll") as dialect:
        yield dialect
