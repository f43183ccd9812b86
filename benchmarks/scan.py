"""`faceodds scan` beside the service's own rate, and how long a second scan takes.

python -m benchmarks.scan DATA        (DATA holds lfw/<person>/<photo>)
"""

import shutil
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.load import request_bytes, send_all
from benchmarks.workload import Workload
from faceodds.defaults import DEFAULT_PARALLEL
from tests.support.photos import as_base64
from tests.support.server import Server, run_faceodds

BATCH, WARM_UP = 100, 100


def main(data: Path, weights_dir: Path | None = None, photos: int = 2000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work, folder = Workload(data, weights_dir, None, Path(scratch)), Path(scratch, "photos")
        folder.mkdir()
        paths = [Path(shutil.copy(photo.path, folder)) for photo in work.photos[:photos]]
        with Server(work.scratch / "data", *work.sface_options) as server:
            _by_batches(server, server.new_gallery(), paths[:WARM_UP])
            direct, scanned = server.new_gallery(), server.new_gallery()
            own = _by_batches(server, direct, paths)
            first, second = (_by_command(server, scanned, folder) for _ in range(2))
            stored = [server.http.get(f"/v1/galleries/{name}").json() for name in (direct, scanned)]
    if stored[0]["sightings"] != stored[1]["sightings"]:
        raise RuntimeError("The two ways stored different numbers of sightings.")
    print(f"{len(paths):,} photos, {stored[0]['sightings']:,} sightings")
    print(f"prepared batches: {len(paths) / own:.1f} photos/s")
    print(f"faceodds scan:    {len(paths) / first:.1f} photos/s, {own / first:.0%} of that")
    print(f"a second scan:    {second:.1f} s")


def _by_batches(server: Server, gallery: str, paths: list[Path]) -> float:
    """The requests are built before the clock starts."""
    items = [{"source": str(path), "image": as_base64(path)} for path in paths]
    route = f"/v1/galleries/{gallery}/sightings/batch"
    requests = [
        request_bytes("POST", route, server.key, json={"items": items[start : start + BATCH]})
        for start in range(0, len(items), BATCH)
    ]
    return send_all(server.port, requests, DEFAULT_PARALLEL)[0]


def _by_command(server: Server, gallery: str, folder: Path) -> float:
    """From the start of its process to its end."""
    env = {"FACEODDS_DATA_DIR": server.data_dir, "XDG_CACHE_HOME": folder.with_name("cache")}
    started = time.perf_counter()
    run_faceodds("scan", folder, f"--gallery={gallery}", "--no-group", env=env)
    return time.perf_counter() - started


if __name__ == "__main__":
    typer.run(main)
