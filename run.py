"""Run faceodds from a clone, with nothing installed but Python.

    python run.py serve    any faceodds command, with its options
    python run.py test     the tests, with any of pytest's options

The first run makes .venv and installs the pinned versions into it.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    pins = ROOT / "constraints.txt"
    wanted = hashlib.sha256(pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed-{extra}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. This happens once.", file=sys.stderr)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    options = ["--quiet", "--constraint", pins.name, "--editable", f".[{extra}]"]
    if subprocess.run([PYTHON, "-m", "pip", "install", *options], cwd=ROOT).returncode:
        sys.exit("The installation failed.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("faceodds needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install("test")
        os.chdir(ROOT)
        command = ["-m", "pytest", "--numprocesses=auto", "--dist=loadscope", *arguments[1:]]
    else:
        install("plots")
        command = ["-m", "faceodds", *arguments]
    if os.name == "nt":  # It cannot replace a process.
        sys.exit(subprocess.call([PYTHON, *command]))
    os.execv(PYTHON, [str(PYTHON), *command])


if __name__ == "__main__":
    main(sys.argv[1:])
