"""Run faceodds from a clone, with nothing installed but Python.

    python run.py serve    any faceodds command, with its options
    python run.py test     the tests, with any of pytest's options

The first run makes .venv and installs the pinned versions into it.
"""

from __future__ import annotations

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What constraints.txt has wheels for: the versions of CPython 3, and for each system and processor
# the oldest glibc, macOS or Windows.
PYTHONS = (11, 12, 13, 14)
PLATFORMS = {
    ("Linux", "x86_64"): (2, 28),
    ("Linux", "aarch64"): (2, 35),
    ("Darwin", "arm64"): (14,),
    ("Windows", "win-amd64"): (10,),
}
SUPPORTED = (
    "64-bit CPython 3.11 to 3.14 on Linux (x86-64 with glibc 2.28 or later, ARM with 2.35), "
    "macOS 14 or later on Apple silicon, or Windows on x86-64"
)


def what_is_unsupported() -> str | None:
    python = f"{platform.python_implementation()} {platform.python_version()}"
    if not python.startswith(tuple(f"CPython 3.{minor}." for minor in PYTHONS)):
        return python
    if sys.maxsize < 2**32 or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "a 32-bit or free-threaded Python"
    system, machine = platform.system(), platform.machine()
    if system == "Windows":  # Python's own processor counts, which may be an emulated one.
        name, version, machine = system, platform.version(), sysconfig.get_platform()
    elif system == "Darwin":
        name, version = "macOS", platform.mac_ver()[0]
    else:
        name, version = platform.libc_ver()
        name = f"{system} with {name or 'no glibc'}"
    numbers = tuple(int(part) for part in version.split(".") if part.isdigit())
    oldest = PLATFORMS.get((system, machine))
    if oldest is None or numbers < oldest:
        return f"{name} {version}".strip() + f" on {machine}"
    return None


def install(extra: str) -> None:
    pins = ROOT / "constraints.txt"
    wanted = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if unsupported := what_is_unsupported():
        sys.exit(
            f"The libraries that faceodds pins have no wheels for {unsupported}.\n"
            f"Use {SUPPORTED}; or the Dockerfile.\n"
            "`pip install .` tries other versions of them, which are untested."
        )
    print("Installing into .venv. This happens once.", file=sys.stderr)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    options = ["--quiet", "--constraint", pins.name, "--editable", f".[{extra}]"]
    if subprocess.run([PYTHON, "-m", "pip", "install", *options], cwd=ROOT).returncode:
        sys.exit("The installation failed.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("test")
        os.chdir(ROOT)
        # The tests already fill the cores, and idle BLAS threads spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        command = ["-m", "pytest", "--numprocesses=auto", "--dist=loadscope", *arguments[1:]]
    else:
        install("plots,video" if arguments[:1] == ["watch"] else "plots")
        command = ["-m", "faceodds", *arguments]
    if os.name == "nt":  # It cannot replace a process.
        sys.exit(subprocess.call([PYTHON, *command]))
    os.execv(PYTHON, [str(PYTHON), *command])


if __name__ == "__main__":
    main(sys.argv[1:])
