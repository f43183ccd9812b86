import pytest

from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import read_labelled_photos
from faceodds.modelling.evaluate import faces_of
from faceodds_model.model import Model, shipped_folder
from faceodds_model.training.fit import Source
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model
from tests.measures.made_up import made_up_samples


@pytest.fixture(scope="session")
def made_up():
    """A model of made-up people, of whom a test can have as many new ones as it likes."""
    source = Source(cue_names=("noise", "nothing"))
    settings = Settings(directions=40, terms=12, held_out=0.5)
    return train_model("made-up", made_up_samples(500, 2, seed=1), source, settings).model


@pytest.fixture(scope="session")
def sface():
    return Model.load(shipped_folder("sface"))


@pytest.fixture(scope="session")
def orl_faces(sface, orl_dir, sface_pipeline):
    return faces_of(embed_photos(read_labelled_photos(orl_dir).photos, sface_pipeline, None), sface)
