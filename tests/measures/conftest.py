import pytest

from faceodds_model.training.fit import Source
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model
from tests.measures.made_up import made_up_samples


@pytest.fixture(scope="session")
def model():
    """Trained on made-up people, with two feature spaces and two cues."""
    source = Source(
        "made-up",
        "made-up-1",
        {"Features": "CC0"},
        {"left": slice(0, 16), "right": slice(16, 24)},
        ("noise", "nothing"),
    )
    settings = Settings(directions=60, terms=12)
    return train_model("small", made_up_samples(240, 3, seed=1), source, settings).model


@pytest.fixture(scope="session")
def strangers():
    return made_up_samples(150, 3, seed=2)


@pytest.fixture(scope="session")
def templates(model, strangers):
    return model.project(strangers.vectors, strangers.cues)
