"""The README's and the manual's `sh` and `python` examples, run as a reader would paste them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.photos import opened
from tests.support.server import Server, body_of, clean_environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# An HTTP error fails the example. Exit status 1 from faceodds is a clean "no", and does not.
SHELL_PRELUDE = """
set -e
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
faceodds() { command faceodds "$@" || [ $? = 1 ]; }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / ".local/share").mkdir(parents=True)
    return folder


@pytest.fixture(scope="module")
def service(home, weights_dir):
    with Server(home / ".local/share/faceodds", "--weights-dir", weights_dir) as server:
        yield server


@pytest.fixture
def desk(tmp_path, portraits, service):
    """A folder with the photos that the examples name, beside a service with nobody in it."""
    named = {"ada-1": (0, 0), "ada-2": (0, 1), "grace-1": (1, 0), "stranger": (2, 0)}
    for label, number in (("Alan", 3), ("Edsger", 4)):
        named |= {f"photos/{label}/{photo}": (number, photo) for photo in range(2)}
    for name, (person, photo) in named.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        opened(portraits[person][photo]).save(tmp_path / f"{name}.jpg", quality=95)
    for gallery in body_of(service.http.get("/v1/galleries"))["items"]:
        service.http.delete(f"/v1/galleries/{gallery['name']}")
    return tmp_path


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, service, home, desk):
    env = clean_environment(
        HOME=home,
        XDG_DATA_HOME=None,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        FACEODDS_API_KEY=None if page.name == "README.md" else service.key,
    )
    python_so_far = ""
    for language, code in EXAMPLE.findall(
        page.read_text().replace("http://127.0.0.1:8000", service.url)
    ):
        if language == "sh":
            _run(["bash", "-c", SHELL_PRELUDE + code], desk, env)
        else:
            python_so_far += code
    if python_so_far:
        _run([sys.executable, "-c", python_so_far], desk, env)


def _run(command, folder, env):
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, f"{command[-1]}\n{run.stdout}\n{run.stderr}"
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
            assert anchor in slugs, f"{target}#{anchor}"
