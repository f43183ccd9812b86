"""Every speed figure, beside its peers, in one run. Linux only; keep the machine idle.

python -m benchmarks.speed DATA [--only PART]...        (DATA holds lfw/<person>/<photo>)
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.enrollment import bulk_enrollment
from benchmarks.interfaces import commands, other_calls
from benchmarks.model_speed import models_searching, models_under_load
from benchmarks.photos import lone_requests, under_load
from benchmarks.scale import large_gallery, starts
from benchmarks.workload import Workload


def _search(work: Workload) -> None:
    """In a process of its own, since it measures its own memory."""
    folders = {"--weights-dir": work.weights_dir, "--cache-dir": work.cache_dir}
    options = [f"{option}={folder}" for option, folder in folders.items() if folder]
    subprocess.run([sys.executable, "-m", "benchmarks.search", work.data, *options], check=True)


PARTS = {
    "load": under_load,
    "lone": lone_requests,
    "enrollment": bulk_enrollment,
    "search": _search,
    "scale": large_gallery,
    "calls": other_calls,
    "commands": commands,
}
# These need the file of `mbf` in --weights-dir, so they run only when named.
MODEL_PARTS = {"model-load": models_under_load, "model-search": models_searching}
ALL_PARTS = PARTS | MODEL_PARTS | {"start": starts}  # It is the beginning of `scale`.


def main(
    data: Path,
    weights_dir: Path | None = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Keeps LFW's features.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Any of {', '.join(ALL_PARTS)}.")] = None,
) -> None:
    # Not in the system's temporary folder, which may be in memory, where a durable write is free.
    with tempfile.TemporaryDirectory(prefix=".benchmark-", dir=".") as scratch:
        folders = [folder and folder.resolve() for folder in (weights_dir, cache_dir)]
        work = Workload(data.resolve(), *folders, Path(scratch).resolve())
        for part in only or PARTS:
            print(f"\n== {part}", flush=True)
            ALL_PARTS[part](work)


if __name__ == "__main__":
    typer.run(main)
