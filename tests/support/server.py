"""A real `faceodds serve` process on a free loopback port."""

import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.documented import check_is_documented

START_SECONDS = 120
STOP_SECONDS = 60


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def clean_environment(**extra):
    """Without the developer's own settings, and with the hub switched off. None unsets a name."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FACEODDS_")}
    # Without cached bytecode, each of the many processes would compile the package again.
    ours = {"HF_HUB_OFFLINE": "1", "PYTHONDONTWRITEBYTECODE": None, "PYTHONFAULTHANDLER": "1"}
    merged = kept | ours | extra
    return {name: str(value) for name, value in merged.items() if value is not None}


def abort(process):
    """End a process that is overdue. It prints its threads' stacks as it goes.

    Returns its processor time: a process that was only slow was busy, and one that hung was not.
    """
    before = os.times()
    process.send_signal(signal.SIGABRT)
    process.wait()
    after = os.times()
    return f"{sum(after[2:4]) - sum(before[2:4]):.1f} s of processor time"


def run_faceodds(*arguments, env=None, **options):
    return subprocess.run(
        [sys.executable, "-m", "faceodds", *map(str, arguments)],
        env=clean_environment(**(env or {})),
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


class Server:
    """Use it in a `with` block. `http` is a client that carries the admin key."""

    def __init__(self, data_dir, *options, env=None, launcher=(sys.executable, "-m", "faceodds")):
        self.data_dir = Path(data_dir)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_file = self.data_dir.with_name(f"{self.data_dir.name}-{self.port}.log")
        self._env = clean_environment(**(env or {}))
        self._command = [
            *map(str, (*launcher, "serve", "--data-dir", data_dir, "--port", self.port, *options))
        ]

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    @property
    def log(self):
        return self.log_file.read_text()

    def start(self):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                env=self._env,
                cwd=self.data_dir.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        self.key = (
            self._env.get("FACEODDS_API_KEY") or (self.data_dir / "api-key").read_text().strip()
        )
        self.http.event_hooks["response"].append(check_is_documented)
        self.http.headers["Authorization"] = f"Bearer {self.key}"
        return self

    def stop(self, how=signal.SIGTERM):
        self.http.close()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            used = abort(self.process)
            raise RuntimeError(f"The service did not stop ({used}):\n{self.log}") from None

    def _wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.http.get("/health").status_code == 200:
                    return
            time.sleep(0.02)
        used = abort(self.process)
        raise RuntimeError(f"The service did not start ({used}):\n{self.log}")

    def send(self, call, image=None, *, other=None, key=None, **fields):
        """POST /v1/<call> as multipart. Photos are paths or bytes."""
        files = {
            name: ("photo", photo.read_bytes() if isinstance(photo, Path) else photo)
            for name, photo in (("image", image), ("other", other))
            if photo is not None
        }
        files |= {name: (None, str(value)) for name, value in fields.items()}
        return self.http.post(f"/v1/{call}", files=files, headers=bearer(key) if key else None)

    def ask(self, call, image=None, **fields):
        """As `send`, for a call that must succeed."""
        return body_of(self.send(call, image, **fields))

    def new_gallery(self, **settings):
        name = f"g{uuid.uuid4().hex[:12]}"
        return body_of(self.http.post("/v1/galleries", json={"name": name, **settings}))["name"]

    def new_key(self, role, **fields):
        return body_of(self.http.post("/v1/keys", json={"name": "test", "role": role, **fields}))


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def body_of(reply):
    assert reply.is_success, f"{reply.status_code} {reply.text}"
    return reply.json()


def problem_of(reply):
    """The status and code of an error reply, which must be a problem document."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    problem = reply.json()
    assert problem["status"] == reply.status_code
    assert problem["detail"]
    return reply.status_code, problem["code"]
