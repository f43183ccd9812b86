import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from faceodds.faces.encoders.registry import MBF, load_pipeline
from tests.support import assets
from tests.support.server import Server

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")
# A shell's background job ignores Ctrl-C, and so would the processes to which tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def weights_dir():
    return assets.weights_folder()


@pytest.fixture(scope="session")
def mbf_file():
    if "FACEODDS_TEST_WEIGHTS" not in os.environ:
        pytest.skip(f"FACEODDS_TEST_WEIGHTS does not name a folder that holds {MBF.url}")
    return Path(os.environ["FACEODDS_TEST_WEIGHTS"], MBF.filename).resolve()


@pytest.fixture(scope="session")
def all_weights_dir(mbf_file, weights_dir, tmp_path_factory):
    folder = shutil.copytree(weights_dir, tmp_path_factory.mktemp("all") / "weights")
    shutil.copyfile(mbf_file, folder / mbf_file.name)
    return folder


@pytest.fixture(scope="session")
def sface_pipeline(weights_dir):
    return load_pipeline("sface", weights_dir=weights_dir)


@pytest.fixture(scope="session")
def orl_dir():
    return assets.orl_folder()


@pytest.fixture(scope="session")
def orl(orl_dir):
    """Each ORL person's photo paths, those with the most photos first."""
    people = {person.name: sorted(person.iterdir()) for person in sorted(orl_dir.iterdir())}
    return dict(sorted(people.items(), key=lambda item: -len(item[1])))


@pytest.fixture(scope="session")
def portraits(orl):
    """`portraits[person][photo]`, by number, for the ORL people who have all ten photos."""
    return [photos for photos in orl.values() if len(photos) == 10]


@pytest.fixture(scope="session")
def server(tmp_path_factory, weights_dir):
    """One service with `sface` for the whole run. Keep to a gallery of your own."""
    with Server(tmp_path_factory.mktemp("shared") / "data", "--weights-dir", weights_dir) as server:
        yield server


@pytest.fixture
def gallery(server):
    return server.new_gallery()
