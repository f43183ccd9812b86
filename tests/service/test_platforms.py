"""Other platforms than this one. They are simulated, and nothing here runs on them."""

import mimetypes
import platform
import sqlite3
import subprocess
import sys
import sysconfig
from itertools import product

import pytest

import run
from faceodds.errors import SetupError
from faceodds.process.address import published_address, running_address
from faceodds.settings import Settings
from faceodds.store.database import open_database
from tests.support import assets

UV = "uv==0.14.0"
AS_ON_WINDOWS = """
import pathlib, sys
from faceodds.process import address
address.sys.platform = "win32"
del address.fcntl
with address.published_address(pathlib.Path(sys.argv[1]), "http://127.0.0.1:1"):
    print(flush=True)
    input()
"""


@pytest.mark.packaging
@pytest.mark.parametrize(("place", "minor"), list(product(run.PLATFORMS, run.PYTHONS)), ids=str)
def test_every_pin_has_a_wheel(place, minor, monkeypatch):
    def install(folder):
        subprocess.run([sys.executable, "-m", "pip", "install", "--target", folder, UV], check=True)

    (system, machine), oldest = place, run.PLATFORMS[place]
    target = {
        "Linux": f"{machine}-manylinux_2_{oldest[-1]}",
        "Darwin": f"{machine.replace('arm64', 'aarch64')}-apple-darwin",
        "Windows": "x86_64-pc-windows-msvc",
    }[system]
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", f"{oldest[0]}.0")
    command = [assets._cached(UV, install) / "bin/uv", "pip", "compile", "pyproject.toml"]
    command += ["--extra=test", "--constraint=constraints.txt", "--only-binary=:all:"]
    command += [f"--python-platform={target}", f"--python-version=3.{minor}"]
    command += ["--no-python-downloads", "--system-certs"]
    resolved = subprocess.run(command, cwd=run.ROOT, capture_output=True, text=True)
    assert resolved.returncode == 0, resolved.stderr


@pytest.mark.parametrize(
    ("python", "system", "machine", "version", "named"),
    [
        ("3.15.0", "Linux", "x86_64", "2.41", "CPython 3.15.0"),
        ("3.9.2", "Linux", "x86_64", "2.41", "CPython 3.9.2"),
        ("3.14.1", "Linux", "x86_64", "2.28", None),
        ("3.12.1", "Linux", "aarch64", "2.31", "glibc 2.31 on aarch64"),
        ("3.12.1", "Linux", "x86_64", "", "no glibc"),
        ("3.12.1", "Darwin", "arm64", "13.6", "macOS 13.6"),
        ("3.12.1", "Darwin", "x86_64", "15.7", "macOS 15.7 on x86_64"),
        ("3.12.1", "Darwin", "arm64", "14.0", None),
        ("3.12.1", "Windows", "win-amd64", "10.0.26100", None),
        ("3.12.1", "Windows", "win-arm64", "10.0.26100", "win-arm64"),
    ],
)
def test_run_py_names_an_unsupported_platform_before_it_installs(
    monkeypatch, tmp_path, python, system, machine, version, named
):
    facts = {"python_version": python, "system": system, "machine": machine, "version": version}
    facts |= {"mac_ver": (version,), "libc_ver": (version and "glibc", version)}
    for name, value in facts.items():
        monkeypatch.setattr(platform, name, lambda value=value: value)
    monkeypatch.setattr(sysconfig, "get_platform", lambda: machine)
    monkeypatch.setattr(run, "VENV", tmp_path / "venv")
    if named is None:
        assert run.what_is_unsupported() is None
        return
    with pytest.raises(SystemExit, match=named):
        run.main(["serve"])
    assert not run.VENV.exists()


def test_the_readme_names_the_platforms_that_run_py_takes():
    assert run.SUPPORTED in " ".join((run.ROOT / "README.md").read_text("utf-8").split())


def test_on_windows_a_service_is_found_for_as_long_as_it_lives(tmp_path, monkeypatch):
    file = tmp_path / "address"
    command = [sys.executable, "-c", AS_ON_WINDOWS, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
        service.stdout.readline()
        monkeypatch.setattr(sys, "platform", "win32")
        assert running_address(file) == "http://127.0.0.1:1"
        with published_address(file, "http://127.0.0.1:2"):
            assert running_address(file) == "http://127.0.0.1:2"
        assert running_address(file) is None
        file.write_text("http://127.0.0.1:1\n")
        service.kill()
    assert running_address(file) is None


def test_the_consoles_scripts_keep_their_type_whatever_windows_registry_says():
    from faceodds.api.routes.console import insist_on_web_types

    mimetypes.add_type("text/plain", ".js")
    insist_on_web_types()
    assert mimetypes.guess_type("main.js")[0] == "text/javascript"


def test_an_old_sqlite_is_named_and_nothing_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match=r"SQLite 3\.34\.1.* 3\.35"):
        open_database(Settings(data_dir=tmp_path / "data", database_url=None))
    assert not (tmp_path / "data").exists()


def test_the_port_variable_that_kubernetes_sets_is_ignored(monkeypatch):
    monkeypatch.setenv("FACEODDS_PORT", "tcp://127.0.0.1:80")
    assert (Settings.given().port, Settings.given(port=9).port) == (8000, 9)
