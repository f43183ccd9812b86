"""What the release aa0d733 wrote and answered. See write_fixtures.py."""

import json
import lzma
import os
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support.server import clean_environment

FOLDER = Path(__file__).parent / "aa0d733"


def content_of(name):
    return lzma.decompress((FOLDER / f"{name}.xz").read_bytes())


def copy_of(name, folder):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content_of(name))
    return folder / name


def answers_of(name):
    return json.loads(content_of(f"{name}.json"))


def succeed(*arguments):
    """Runs a command in this process, which saves a second."""
    with (
        patch.dict(os.environ, clean_environment(), clear=True),
        patch.object(sys, "argv", ["faceodds", *map(str, arguments)]),
        pytest.raises(SystemExit) as ended,
    ):
        runpy.run_module("faceodds", run_name="__main__")
    assert ended.value.code == 0


def without_new_fields(reply, recorded):
    """Replies may gain fields. A person's metadata is the user's own, and may not."""
    if isinstance(reply, dict) and isinstance(recorded, dict):
        return {
            name: value if name == "metadata" else without_new_fields(value, recorded[name])
            for name, value in reply.items()
            if name in recorded
        }
    if isinstance(reply, list) and isinstance(recorded, list) and len(reply) == len(recorded):
        return list(map(without_new_fields, reply, recorded))
    return reply
