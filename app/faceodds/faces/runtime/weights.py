"""The published network files: from a folder, the local cache or the Hugging Face hub."""

import hashlib
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from faceodds.errors import SetupError, os_errors_as
from faceodds.process.files import atomic_write

_PATIENCE_SECONDS = 4.0
# Slower than this, on average, is a hub that hangs rather than a slow line.
_LEAST_BYTES_PER_SECOND = 10_000


@dataclass(frozen=True)
class Weights:
    repository: str
    filename: str
    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def read_weights(weights: Weights, weights_dir: Path | None) -> bytes:
    """The hash-checked file. With a folder, or once it is cached, no connection is opened."""
    if weights_dir is None:
        return _from_hub(weights)
    path = weights_dir / weights.filename
    with os_errors_as(SetupError, "weights_missing", f"Cannot read {path}"):
        content = path.read_bytes()
    return _checked(weights, content, str(path))


def save_weights(files: Iterable[Weights], folder: Path) -> None:
    """From the hub or the cache, into a folder that `read_weights` can take."""
    for weights, content in [(weights, _from_hub(weights)) for weights in files]:
        with os_errors_as(SetupError, "cannot_write", f"Cannot write to {folder}"):
            _save(folder / weights.filename, content)


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, private=False) as file:
        file.write(content)


def _checked(weights: Weights, content: bytes, source: str) -> bytes:
    if not weights.matches(content):
        raise SetupError(
            "weights_damaged",
            f"{source} is not the published file: its SHA-256 should be {weights.sha256}.",
        )
    return content


def _from_hub(weights: Weights) -> bytes:
    from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache

    ours = Path(constants.HF_ASSETS_CACHE) / "faceodds" / weights.filename
    with suppress(OSError):
        if weights.matches(content := ours.read_bytes()):
            return content
    with suppress(OSError):
        theirs = try_to_load_from_cache(weights.repository, weights.filename)
        if isinstance(theirs, str) and weights.matches(content := Path(theirs).read_bytes()):
            return content
    if constants.HF_HUB_OFFLINE:
        raise _unavailable(weights, "HF_HUB_OFFLINE is set")
    url = hf_hub_url(weights.repository, weights.filename)
    content = _checked(weights, _download(weights, url), f"The hub's {weights.filename}")
    # A read-only home folder costs a download at each start, which beats not starting.
    with suppress(OSError):
        _save(ours, content)
    return content


def _download(weights: Weights, url: str) -> bytes:
    """Not hf_hub_download: it retries, takes timeouts from the environment and reports usage."""
    import httpx
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    content = bytearray()
    started = time.monotonic()
    columns = (*Progress.get_default_columns(), DownloadColumn())
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_PATIENCE_SECONDS) as reply:
            if not reply.is_success:
                raise _unavailable(weights, f"it answered {reply.status_code}")
            with Progress(*columns, console=Console(file=sys.stderr)) as progress:
                task = progress.add_task(weights.filename, total=weights.size)
                for chunk in reply.iter_bytes():
                    content += chunk
                    progress.update(task, completed=len(content))
                    if len(content) > weights.size:
                        break
                    allowed = _PATIENCE_SECONDS + len(content) / _LEAST_BYTES_PER_SECOND
                    if time.monotonic() - started > allowed:
                        raise _unavailable(weights, "it sends too slowly")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _unavailable(weights, f"{type(error).__name__}: {error}") from error
    return bytes(content)


def _unavailable(weights: Weights, cause: str) -> SetupError:
    return SetupError(
        "weights_unavailable",
        f"Cannot get {weights.filename} from {weights.repository} on the Hugging Face hub "
        f"({cause}). On a machine that reaches it, run `faceodds weights FOLDER`; then bring the "
        "folder here and pass it as --weights-dir.",
    )
