"""Published network files: from a folder, the local cache or the Hugging Face hub."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from faceodds.errors import SetupError, os_errors_as
from faceodds.process.files import atomic_write

_PUBLIC_HUB = "https://huggingface.co"


@dataclass(frozen=True)
class Weights:
    """A file that is never downloaded: the user fetches it from the web folder `origin`."""

    origin: str
    filename: str
    size: int
    sha256: str
    is_on_hub: ClassVar[bool] = False

    @property
    def url(self) -> str:
        return f"{self.origin}/{self.filename}"

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def is_in(self, folder: Path) -> bool:
        with suppress(OSError):
            return self.matches((folder / self.filename).read_bytes())
        return False

    def is_named_in(self, folder: Path) -> bool:
        with suppress(OSError):
            return (folder / self.filename).exists()
        return False


class HubWeights(Weights):
    """A file that is downloaded when needed. `origin` is a repository of the hub."""

    is_on_hub = True

    @property
    def url(self) -> str:
        """For people to fetch it from, so never a mirror's: that may be what is out of reach."""
        return f"{_PUBLIC_HUB}/{self.origin}/resolve/main/{self.filename}"


def read_weights(weights: Weights, weights_dir: Path | None) -> bytes:
    """The hash-checked file. With a folder, or once it is cached, no connection is opened."""
    if weights_dir is None and weights.is_on_hub:
        return _from_hub(weights)
    advice = f"Download {weights.url} and pass its folder as --weights-dir."
    if weights_dir is None:
        raise SetupError("weights_missing", f"faceodds does not fetch {weights.filename}. {advice}")
    path = weights_dir / weights.filename
    with os_errors_as(SetupError, "weights_missing", f"Cannot read {path}", advice):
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
            f"{source} is not the published file: its SHA-256 should be {weights.sha256}. "
            f"That file is at {weights.url}",
        )
    return content


def _from_hub(weights: Weights) -> bytes:
    from huggingface_hub import constants, hf_hub_url, try_to_load_from_cache

    ours = Path(constants.HF_ASSETS_CACHE) / "faceodds" / weights.filename
    with suppress(OSError):
        if weights.matches(content := ours.read_bytes()):
            return content
    with suppress(OSError):
        theirs = try_to_load_from_cache(weights.origin, weights.filename)
        if isinstance(theirs, str) and weights.matches(content := Path(theirs).read_bytes()):
            return content
    if constants.HF_HUB_OFFLINE:
        raise _unavailable(weights, "HF_HUB_OFFLINE is set")
    content = _download(weights, hf_hub_url(weights.origin, weights.filename), ours)
    # A read-only home folder costs a download at each start, which beats not starting.
    with suppress(OSError):
        _save(ours, content)
    return content


def _download(weights: Weights, url: str, cached: Path) -> bytes:
    """What a failed download brought waits beside the cached file, for the next one."""
    from faceodds.faces.runtime.download import DownloadError, download

    begun, content = cached.with_suffix(".begun"), bytearray()
    with suppress(OSError):
        content += begun.read_bytes()
        begun.unlink()
    was_begun = bool(content)
    try:
        download(url, weights.size, content)
        if was_begun and not weights.matches(bytes(content)):
            content.clear()  # It may have begun as a captive portal's page.
            download(url, weights.size, content)
    except DownloadError as error:
        if content:
            with suppress(OSError):
                _save(begun, bytes(content))
        raise _unavailable(weights, str(error)) from error
    return _checked(weights, bytes(content), f"The hub's {weights.filename}")


def _unavailable(weights: Weights, cause: str) -> SetupError:
    return SetupError(
        "weights_unavailable",
        f"Cannot get {weights.filename} from {weights.origin} on the Hugging Face hub "
        f"({cause}). Fetch it from {weights.url} elsewhere, or all the weights with `faceodds "
        "weights FOLDER`, and pass their folder as --weights-dir.",
    )
