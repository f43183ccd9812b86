import pytest

from faceodds.faces.encoders.registry import load_pipeline


@pytest.fixture(scope="package")
def sface(weights_dir):
    return load_pipeline("sface", weights_dir=weights_dir, threads=2)
