import pytest

from tests.support.collection import Collection


@pytest.fixture
def collection(server):
    return Collection(server)
