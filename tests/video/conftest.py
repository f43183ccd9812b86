import json

import pytest

from faceodds import Client
from faceodds.engine.models import read_model
from tests.support.commands import client, faceodds, own_environment  # noqa: F401

ENROLLED = 6


@pytest.fixture(scope="package")
def club(server, portraits):
    """The first photo of each of the first few people, labelled by number."""
    with Client(server.url, server.key, gallery=server.new_gallery()) as own:
        for number, photos in enumerate(portraits[:ENROLLED]):
            own.enroll(str(number), photos[0])
        yield own


@pytest.fixture(scope="package")
def model():
    return read_model("sface").model


@pytest.fixture
def watch(faceodds, club, model, sface_pipeline, monkeypatch):  # noqa: F811
    """Gives the run and its events. The networks are loaded only once for all."""
    loaded = model, sface_pipeline
    monkeypatch.setattr("faceodds.video.local_model.load_local_model", lambda *_: loaded)

    def run(*arguments):
        done = faceodds("watch", "--json", "--gallery", club.gallery, *arguments)
        return done, [json.loads(line) for line in done.out.splitlines()]

    return run
