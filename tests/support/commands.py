"""Fixtures for the client and the commands over it. Import them into a folder's conftest.py."""

import io
import os
import sys
from typing import NamedTuple

import pytest

from faceodds import Client
from faceodds.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """So that no test can find the developer's own service."""
    for name in list(os.environ):
        if name.startswith(("FACEODDS_", "COMPREFACE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("faceodds.folders.ledger.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def client(server, gallery):
    with Client(server.url, server.key, gallery=gallery) as client:
        yield client


@pytest.fixture
def faceodds(server, monkeypatch, capsys):
    """Runs a command against the shared service, in this process, which saves half a second."""
    monkeypatch.setenv("FACEODDS_DATA_DIR", str(server.data_dir))

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["faceodds", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code, *capsys.readouterr())

    return run
