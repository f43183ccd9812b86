from tests.support.commands import client, faceodds, own_environment  # noqa: F401
