import pytest

from faceodds.engine.background import Background
from faceodds.errors import UnavailableError
from tests.support.costly import wait_until


def test_a_loop_outlives_a_foreign_error_and_is_unhealthy_while_it_lasts(caplog):
    loop, rounds, label = Background("upkeep", 0.001), [], "Ada"

    def step():
        rounds.append(label)
        if label:
            raise KeyError(label)

    with loop.running(step):
        wait_until(lambda: len(rounds) > 2)
        with pytest.raises(UnavailableError, match="upkeep is failing"):
            loop.check_health()
        label = None
        wait_until(lambda: rounds.count(None) > 1)
        loop.check_health()
    assert caplog.text.count("failed with KeyError") == 1
    assert "Ada" not in caplog.text
