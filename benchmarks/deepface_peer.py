"""The peer: DeepFace's own API under gunicorn, with SFace, YuNet and its SQLite store."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.load import request_bytes
from benchmarks.opencv_peer import dequantised
from faceodds.faces.encoders.registry import SFACE, YUNET
from faceodds.faces.runtime.weights import read_weights
from tests.support.assets import CACHE
from tests.support.server import free_port

# FAISS lets it offer its indexed search, so that the quicker of its two searches can be taken.
REQUIREMENTS = ("deepface[api]==0.0.103", "faiss-cpu")
SEARCH_METHODS = ("exact", "ann")
_FIELDS = {"model_name": "SFace", "detector_backend": "yunet"}


def deepface_request(path: str, photo: bytes | None = None, **fields: str) -> bytes:
    files = photo and {"img": ("photo.jpg", photo)}
    return request_bytes("POST", path, files=files, data=_FIELDS | fields)


@contextmanager
def serve_deepface(home: Path, weights_dir: Path | None, workers: int) -> Iterator[int]:
    """Gives the port. The store is a file in `home`, and outlives the server."""
    weights = home / ".deepface" / "weights"
    weights.mkdir(parents=True, exist_ok=True)
    for file in (YUNET, SFACE):
        plain = dequantised(read_weights(file, weights_dir))
        (weights / file.filename.replace("_int8bq", "")).write_bytes(plain.tobytes())
    settings = {
        "DEEPFACE_HOME": str(home),
        "DEEPFACE_DATABASE_TYPE": "sqlite",
        "DEEPFACE_CONNECTION_DETAILS": str(home / "store.sqlite"),
        "DEEPFACE_FACE_RECOGNITION_MODELS": "SFace",
        "DEEPFACE_FACE_DETECTION_MODELS": "yunet",
        "DEEPFACE_LOG_LEVEL": "40",
        # Its default of 0.9 loses faces that we find, and a lost face costs it no time.
        "yunet_score_threshold": "0.7",
    }
    port = free_port()
    options = [f"--bind=127.0.0.1:{port}", f"--workers={workers}", "--timeout=300"]
    command = [_environment() / "bin/gunicorn", *options, "deepface.api.src.app:create_app()"]
    with (
        (home / "log").open("a") as log,
        subprocess.Popen(
            command, cwd=home, env=os.environ | settings, stderr=log, stdout=log
        ) as run,
    ):
        try:
            while not _answers(port):
                if run.poll() is not None:
                    raise RuntimeError((home / "log").read_text())
                time.sleep(0.1)
            yield port
        finally:
            run.terminate()


def _answers(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False).is_success
    return False


def _environment() -> Path:
    folder = CACHE / "deepface"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *REQUIREMENTS], check=True)
        (folder / "ready").touch()
    return folder
