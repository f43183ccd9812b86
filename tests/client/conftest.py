from tests.support.commands import client, own_environment  # noqa: F401
