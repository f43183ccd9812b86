"""However a process is ended, it leaves nothing behind, and neither crashes nor hangs."""

import os
import shutil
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

# Once a thread has called `hold_up`, it pauses before each of its next few locks.
SLOW_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>
static __thread int pauses __attribute__((tls_model("initial-exec")));
void hold_up(void *unused) { pauses = 4; }
int pthread_mutex_lock(void *mutex) {
    static int (*lock)(void *);
    if (!lock) lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    if (pauses > 0) { pauses--; usleep(150000); }
    return lock(mutex);
}
"""
# Python joins a thread before its C++ destructors have run.
DROPPED_WHILE_THREADS_EXIT = """
import ctypes, gc, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from faceodds.engine.models import pipeline_for, read_model
from faceodds.faces.images.photo import open_photo

libc = ctypes.CDLL(None)
weights, photo = map(Path, sys.argv[1:])
pipeline = pipeline_for(read_model("sface"), weights, 2)

def work(_):
    pipeline.encode(pipeline.find(open_photo(photo.read_bytes())), mirror=True)
    libc.__cxa_thread_atexit_impl(libc.hold_up, None, libc.hold_up)

with ThreadPoolExecutor(2) as pool:
    list(pool.map(work, range(2)))
del pipeline
gc.collect()
time.sleep(0.7)
"""


def run_python(script, *arguments, **env):
    words = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(words, env=clean_environment(**env), capture_output=True, timeout=120)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_pipeline_may_be_dropped_while_its_threads_exit(tmp_path, weights_dir, portraits):
    library = tmp_path / "slow_locks.so"
    compile_it = "cc", "-shared", "-fPIC", "-xc", "-", "-o", library
    subprocess.run(compile_it, input=SLOW_LOCKS, text=True, check=True)
    spoiling = {"LD_PRELOAD": library, "MALLOC_PERTURB_": 165}  # Freed memory is overwritten.
    run = run_python(DROPPED_WHILE_THREADS_EXIT, weights_dir, portraits[0][0], **spoiling)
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


@pytest.mark.slow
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
