"""However a process is ended, it leaves nothing behind, and neither crashes nor hangs."""

import os
import signal
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from faceodds.engine.models import read_model
from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.faces import NewFace
from tests.support.churn import contents_of
from tests.support.costly import connect, wait_until
from tests.support.jobs import command, enroll
from tests.support.server import Server, clean_environment, run_faceodds
from tests.support.writers import made_up_embeddings

# The real command, which is sent SIGTERM as soon as it has done some people.
TERMINATED_MIDWAY = """
import contextlib, signal
import faceodds.cli.progress
from faceodds.cli.main import main

def show(step, done, total):
    if done:
        signal.raise_signal(signal.SIGTERM)

faceodds.cli.progress.progress_display = lambda: contextlib.nullcontext(show)
main()
"""

# The pool's thread is held in its last steps, after Python has joined it, while the network goes.
DROPPED_WHILE_A_THREAD_EXITS = """
import ctypes, gc, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.runtime.network import Network, read_graph, take_pixels
from faceodds.faces.runtime.weights import read_weights

libc = ctypes.CDLL(None)
graph = take_pixels(read_graph(read_weights(YUNET, Path(sys.argv[1]))), (1, 64, 64))
network = Network(graph, 1)

def work():
    network.run([np.zeros((64, 64, 3), np.uint8)])
    at_exit = getattr(libc, "__cxa_thread_atexit_impl")
    at_exit(libc.usleep, ctypes.c_void_p(500_000), libc.usleep)

with ThreadPoolExecutor(1) as pool:
    pool.submit(work).result()
del network, graph
gc.collect()
time.sleep(0.7)
"""


def run_python(script, *arguments):
    words = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(words, env=clean_environment(), capture_output=True, timeout=120)


def test_a_network_may_be_dropped_while_its_thread_exits(weights_dir):
    run = run_python(DROPPED_WHILE_A_THREAD_EXITS, weights_dir)
    assert run.returncode == 0, run.stderr


def test_sigterm_leaves_no_half_gallery_and_no_partial_file(tmp_path):
    settings, sface = Settings(data_dir=tmp_path / "data", database_url=None), read_model("sface")
    here, export = ("--data-dir", settings.data_dir), tmp_path / "export.zip"
    with closing(open_database(settings)) as database:
        enroll(database, sface, {"Ada": [NewFace(*made_up_embeddings(sface.model, 0))]})
        command("export", export, *here)
        for words in (("backup", tmp_path / "backup.zip"), ("import", export, "--gallery=copy")):
            run = run_python(TERMINATED_MIDWAY, *words, *here)
            assert (run.returncode, b"Traceback" in run.stderr) == (-signal.SIGTERM, False)
        assert list(contents_of(database)) == ["default"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "export.zip"]


def test_workers_exit_when_their_parent_is_killed(tmp_path):
    def port_is_free():
        with suppress(ConnectionRefusedError):
            connect(server).close()
            return False
        return True

    with Server(tmp_path / "data", "--model=builtin", "--workers=2") as server:
        os.kill(server.process.pid, signal.SIGKILL)
        wait_until(port_is_free)


@pytest.mark.slow
def test_200_starts_and_stops_end_with_no_crash_and_no_hang(tmp_path, weights_dir, portraits):
    server = Server(tmp_path / "data", "--weights-dir", weights_dir)
    for number in range(200):
        how = (signal.SIGTERM, signal.SIGINT)[number % 2]
        with server:
            assert server.ask("identify", portraits[0][0])["faces"]
            server.stop(how)
        assert server.process.returncode == (-how if how == signal.SIGTERM else 0), server.log


@pytest.mark.slow
def test_200_offline_commands_end_with_no_crash_and_no_hang(tmp_path, weights_dir, portraits):
    """Each loads the networks, runs them on a pool of threads, and drops them."""
    with Server(tmp_path / "old", "--model=builtin") as server:
        for number, photos in enumerate(portraits[:4]):
            server.ask("enroll", photos[0], person=number)
    export, weights = tmp_path / "export.zip", ("--weights-dir", weights_dir)
    command("export", export, "--data-dir", tmp_path / "old")
    command("backup", tmp_path / "backup.zip", "--data-dir", tmp_path / "old")
    for number in range(100):
        here = "--data-dir", tmp_path / str(number)
        command("restore", tmp_path / "backup.zip", *here)
        for words in (
            ("reencode", "--model=sface"),
            ("import", export, "--gallery=b", "--reencode"),
        ):
            run = run_faceodds(*words, *here, *weights)
            assert run.returncode == 0, run.stderr
