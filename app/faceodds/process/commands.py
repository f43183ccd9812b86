"""Commands for messages to suggest. They run as pasted, whether or not `faceodds` is on PATH."""

import shlex
import subprocess
import sys

from faceodds.settings import ENV_PREFIX, Settings


def python_command(*arguments: object) -> str:
    words = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def store_command(settings: Settings, *arguments: object) -> str:
    """A faceodds command on this store. A URL that may hold a password is left to its variable."""
    words = ["faceodds", *arguments, "--data-dir", settings.data_dir]
    if settings.database_url is None:
        return python_command(*words)
    url = settings.database_url.get_secret_value()
    user = url.partition("://")[2].rpartition("@")[0]
    if ":" in user or "password" in url.lower():
        return f'{python_command(*words)} --database-url "${ENV_PREFIX}DATABASE_URL"'
    return python_command(*words, "--database-url", url)


def dead_key_file_advice(settings: Settings) -> str:
    return (
        f"The key in {settings.key_file} no longer works. Set {ENV_PREFIX}API_KEY to another, or "
        f"put a new admin key there with: {store_command(settings, 'keys', 'rotate')}"
    )
