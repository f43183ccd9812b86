import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server

ROOT = Path(__file__).parents[2]


@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_from_another_folder(tmp_path, weights_dir, portraits, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip = [tmp_path / "venv/bin/pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("faceodds-*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, "install", "--no-compile", *pins, package], check=True)
    for model in ("sface", "builtin"):
        options = ("--model", model, "--weights-dir", weights_dir)
        with Server(
            tmp_path / model, *options, launcher=[tmp_path / "venv/bin/faceodds"]
        ) as server:
            for number, photos in enumerate(portraits[:3]):
                server.ask("enroll", photos[0], person=number)
            (face,) = server.ask("identify", portraits[1][1])["faces"]
            assert face["candidates"][0]["person"] == "1"
            assert server.http.get("/").status_code == 200
