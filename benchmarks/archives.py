"""How long a backup, a restore, an export and an import take.

python -m benchmarks.archives DATA        (DATA holds lfw/<person>/<photo>)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scale import fill_store
from benchmarks.synthetic import real_faces
from faceodds.engine.models import pipeline_for, read_model
from faceodds.settings import Settings

CROP_BYTES = 8000


def main(
    data: Path,
    weights_dir: Path | None = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Keeps LFW's features.")] = None,
    faces: int = 100_000,
) -> None:
    source = read_model("sface")
    real = real_faces(data / "lfw", pipeline_for(source, weights_dir), cache_dir).enrolled
    crop = os.urandom(CROP_BYTES)
    with tempfile.TemporaryDirectory() as scratch:
        fill_store(Settings(data_dir=Path(scratch, "store")), source, real, faces, crop)
        print(f"{faces:,} people of one face each, with crops of {CROP_BYTES:,} bytes")
        for command in (
            "backup backup.zip --data-dir store",
            "restore backup.zip --data-dir restored",
            "export export.zip --data-dir store",
            "import export.zip --data-dir imported --model sface",
        ):
            _time(command.split(), scratch)


def _time(words: list[str], folder: str) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "faceodds", *words], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise typer.Exit(1)
    seconds, working = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{words[0]:10}{seconds:6.1f} s, of which {working:.1f} s on the processor")


if __name__ == "__main__":
    typer.run(main)
