import pytest
from hypothesis import settings

from tests.support import assets

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def weights_dir():
    return assets.weights_folder()


@pytest.fixture(scope="session")
def orl_dir():
    return assets.orl_folder()


@pytest.fixture(scope="session")
def orl(orl_dir):
    """Each ORL person's photo paths, those with the most photos first."""
    people = {person.name: sorted(person.iterdir()) for person in sorted(orl_dir.iterdir())}
    return dict(sorted(people.items(), key=lambda item: -len(item[1])))
