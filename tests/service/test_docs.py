"""The README and the manual: their examples run as a reader would paste them, and links resolve."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support import postgres
from tests.support.photos import opened
from tests.support.server import Server, body_of, clean_environment, free_port

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Their commands work on a store and on files, with no service running.
STORE_PAGES = [ROOT / "docs/guides" / name for name in ("backups.md", "evaluation.md")]
POSTGRES_PAGE = ROOT / "docs/guides/postgres.md"
FEWEST_TO_CALIBRATE = 20
# An HTTP error fails the example. Exit status 1 from faceodds is a clean "no", and does not.
# `serve` must become ready, on loopback whatever the page says, and is then stopped.
SHELL_PRELUDE = """
set -e
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
faceodds() {
    if [ "$1" != serve ]; then command faceodds "$@" || [ $? = 1 ]; return; fi
    (exec faceodds "$@" --host 127.0.0.1 --port "$SPARE_PORT") &
    until curl "http://127.0.0.1:$SPARE_PORT/health" 2>/dev/null; do kill -0 $!; sleep 0.1; done
    kill $!
    wait
}
"""

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


def each(pages, thorough=()):
    marked = [
        pytest.param(page, marks=[pytest.mark.thorough] * (page.name in thorough)) for page in pages
    ]
    return pytest.mark.parametrize("page", marked, ids=lambda page: page.name)


def blocks_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def examples_of(page, language):
    """They make one script, so that each may build on those before it."""
    return "".join(block.content for block in blocks_of(page) if block.info == language)


def anchors_of(page):
    blocks = blocks_of(page)
    headings = [blocks[at + 1] for at, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-") for text in headings}


def run_examples(page, desk, replacements, **variables):
    env = clean_environment(
        HOME=desk,
        XDG_CACHE_HOME=None,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        SPARE_PORT=free_port(),
        **variables,
    )
    shell, python = (examples_of(page, language) for language in ("sh", "python"))
    assert shell or python
    for shown, real in replacements.items():
        shell, python = shell.replace(shown, real), python.replace(shown, real)
    for command in (["bash", "-c", SHELL_PRELUDE + shell], [sys.executable, "-c", python]):
        run = subprocess.run(
            command, cwd=desk, env=env, capture_output=True, text=True, timeout=300
        )
        assert run.returncode == 0, f"{command[-1]}\n{run.stdout}\n{run.stderr}"
        assert "Traceback" not in run.stderr


@pytest.fixture(scope="module")
def people(orl):
    return list(orl.values())[:FEWEST_TO_CALIBRATE]


@pytest.fixture
def desk(tmp_path, people):
    """A folder with the files that the examples name."""
    named = {"ada-1": (0, 0), "ada-2": (0, 1), "grace-1": (1, 0), "stranger": (2, 0)}
    for photo in range(2):
        named |= {f"photos/Alan/{photo}": (3, photo), f"photos/Edsger/{photo}": (4, photo)}
        named |= {f"labelled/p{n}/{photo}": (n, photo) for n in range(len(people))}
    for name, (person, photo) in named.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        opened(people[person][photo]).save(tmp_path / f"{name}.jpg", quality=95)
    (tmp_path / "pairs.txt").write_text("2 1\np0 0 1\np0 0 p1 0\np2 0 1\np2 0 p3 0\n")
    return tmp_path


@pytest.fixture(scope="module")
def running(tmp_path_factory, weights_dir):
    with Server(tmp_path_factory.mktemp("data") / "faceodds", "--weights-dir", weights_dir) as own:
        yield own


@pytest.fixture
def empty_service(running):
    for gallery in body_of(running.http.get("/v1/galleries"))["items"]:
        running.http.delete(f"/v1/galleries/{gallery['name']}")
    return running


@pytest.fixture(scope="module")
def stopped(tmp_path_factory, people):
    """A store on `builtin`, so that moving it to `sface` has work to do."""
    with Server(tmp_path_factory.mktemp("data") / "faceodds", "--model", "builtin") as own:
        body_of(own.http.post("/v1/galleries", json={"name": "staff"}))
        own.ask("enroll", people[0][0], person="Ada", gallery="staff")
        for number, photos in enumerate(people):
            own.ask("enroll", photos[0], person=f"p{number}")
    return own


@pytest.fixture
def on_a_store(stopped, desk, weights_dir):
    """The variables that lead commands to a copy of the store."""
    copy = shutil.copytree(stopped.data_dir, desk / "faceodds")
    return {"XDG_DATA_HOME": copy.parent, "FACEODDS_WEIGHTS_DIR": weights_dir}


@needs_curl
@each(
    [
        page
        for page in PAGES
        if page not in (*STORE_PAGES, POSTGRES_PAGE)
        and (examples_of(page, "sh") or examples_of(page, "python"))
    ],
    thorough=("cli.md", "sightings.md", "duplicates.md", "training.md", "security.md"),
)
def test_the_examples_run_beside_a_service(page, desk, empty_service):
    run_examples(
        page,
        desk,
        {"http://127.0.0.1:8000": empty_service.url},
        XDG_DATA_HOME=empty_service.data_dir.parent,
        FACEODDS_API_KEY=None if page.name == "README.md" else empty_service.key,
    )


@needs_curl
@pytest.mark.thorough
def test_the_readme_works_on_the_fallback_too(desk, tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    with Server(home / "faceodds", env={"HF_HOME": home}) as own:
        assert body_of(own.http.get("/health"))["model"] == "builtin"
        run_examples(
            ROOT / "README.md", desk, {"http://127.0.0.1:8000": own.url}, XDG_DATA_HOME=home
        )
        assert body_of(own.http.get("/v1/galleries/default"))["people"] == 3


@needs_curl
@each(STORE_PAGES)
@pytest.mark.thorough
def test_the_examples_run_on_a_store(page, desk, on_a_store):
    run_examples(page, desk, {}, **on_a_store)


@needs_curl
@pytest.mark.thorough
def test_the_examples_run_on_postgres(desk, on_a_store):
    with postgres.any_server() as server, postgres.new_database(server) as url:
        if not postgres.execute(url, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            pytest.skip("needs pgvector; .ci/postgres installs it")
        shown = "postgresql://faceodds:PASSWORD@db/faceodds"
        run_examples(POSTGRES_PAGE, desk, {shown: f"'{url}'"}, **on_a_store)
        assert postgres.execute(url, "SELECT 1 FROM galleries WHERE name = 'staff'")


@each(PAGES)
def test_every_example_is_run_or_marked_as_text(page):
    for block in blocks_of(page):
        if block.type in ("fence", "code_block"):
            assert block.info in ("sh", "python", "text"), block.content


@each([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for span in (span for block in blocks_of(page) for span in block.children or ()):
        link = span.attrs.get("href") or span.attrs.get("src")
        if link and not link.startswith(("http://", "https://")):
            target, _, anchor = link.partition("#")
            linked = page.parent / target if target else page
            assert linked.exists(), link
            assert not anchor or anchor in anchors_of(linked), link
