from tests.support.stores import *  # noqa: F403
