"""What each costly request takes from a fresh service, and from another key. Linux only.

python -m benchmarks.refusals PHOTO [--weights-dir FOLDER]        (PHOTO is a small portrait)
"""

import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import typer

from tests.support import costly
from tests.support.server import Server

_PAUSE_SECONDS = 0.25


def main(photo: Path, weights_dir: Path | None = None) -> None:
    options = [
        "--model=sface",
        *([f"--weights-dir={weights_dir.resolve()}"] if weights_dir else []),
    ]
    print(f"{'':38}{'added MB':>9}{'CPU s':>7}{'other key, slowest ms':>23}  answer")
    place, count = 0, 1
    while place < count:
        # Memory that an earlier request has freed would hide what this one takes.
        with (
            tempfile.TemporaryDirectory() as folder,
            Server(Path(folder, "data"), *options) as server,
        ):
            requests = costly.in_turn(server, server.new_key("identify")["key"], photo)
            name, send = list(requests.items())[place]
            print(f"{name:38}{_measure(server, send, photo)}", flush=True)
        place, count = place + 1, len(requests)


def _measure(server: Server, send: Callable[[], set[str]], photo: Path) -> str:
    """Once alone for its cost, and once more beside another key's searches."""
    memory, seconds = costly.reset_peak(server), _processor_seconds(server)
    codes = send()
    costly.wait_until(lambda: costly.in_progress(server) == 0)
    memory, seconds = costly.memory(server) - memory, _processor_seconds(server) - seconds
    waits = []
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(send)
        while not waits or not wait([sent], _PAUSE_SECONDS).done:
            started = time.perf_counter()
            server.ask("identify", photo)
            waits.append(time.perf_counter() - started)
    answer = ", ".join(sorted(codes | sent.result()))
    return f"{memory / costly.MB:9.0f}{seconds:7.2f}{1000 * max(waits):23.0f}  {answer}"


def _processor_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


if __name__ == "__main__":
    typer.run(main)
