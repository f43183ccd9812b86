import pytest

from faceodds_model.model import Model, shipped_folder


@pytest.fixture(scope="session")
def sface_model():
    return Model.load(shipped_folder("sface"))
