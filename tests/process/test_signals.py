import signal
import subprocess
import sys

PARENT = """
import multiprocessing, time
from faceodds.process.signals import end_with_parent

def work():
    end_with_parent()
    print("working", flush=True)
    time.sleep(60)
    print("orphaned")

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=work).start()
"""


def test_a_worker_ends_when_its_parent_is_killed(tmp_path):
    (tmp_path / "parent.py").write_text(PARENT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "parent.py"], stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"working\n"
        parent.send_signal(signal.SIGKILL)
        assert parent.stdout.read() == b""
