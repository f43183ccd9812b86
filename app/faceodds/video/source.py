"""What is to be watched, and a name for it that holds no secret."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import certifi

from faceodds.errors import InvalidInputError

_STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps")
_CAMERA = re.compile(r"(?:camera:)?(\d+)|camera:(.+)")
_URL = re.compile(r"([a-zA-Z][a-zA-Z\d+.-]+):/+([^/?#]*)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Source:
    """`address`, `format` and `options` are FFmpeg's. Only `name` is ever shown."""

    kind: Literal["file", "stream", "camera"]
    name: str
    address: str = field(repr=False)
    format: str | None = None
    options: dict[str, str] = field(default_factory=dict)

    @property
    def is_verified(self) -> bool:
        """Whether it comes over TLS, and needs a certificate that is trusted."""
        return self.options.get("tls_verify") == "1" and self.address.split(":")[0].endswith("s")


def parse_source(text: str, *, insecure: bool = False) -> Source:
    """`insecure` takes any TLS certificate."""
    if text.startswith("/dev/v"):  # /dev/video0, or a link under /dev/v4l
        return Source("camera", text, text, "v4l2")
    if (camera := _CAMERA.fullmatch(text)) and not Path(text).is_file():
        return _camera(camera[1] or camera[2])
    if url := _URL.fullmatch(text.strip()):
        scheme = url[1].lower()
        if scheme not in _STREAM_SCHEMES:
            schemes = ", ".join(_STREAM_SCHEMES)
            raise InvalidInputError("bad_source", f"A stream's address starts with {schemes}.")
        # UDP loses packets, which smears faces. A camera shows its picture within a second.
        options = {"rtsp_transport": "tcp", "analyzeduration": "1000000"}
        authorities = os.environ.get("SSL_CERT_FILE") or certifi.where()
        options |= {"tls_verify": "0"} if insecure else {"tls_verify": "1", "ca_file": authorities}
        name = origin_of(url[0], "source")
        return Source("stream", name, scheme + url[0][len(scheme) :], None, options)
    # An address that lacks its scheme may still hold a password.
    is_named = Path(text).exists() or not re.search("[@=]", text)
    name = text if is_named else "the file"
    # A playlist may name other files, but nothing on a network.
    return Source("file", name, f"file:{text}", None, {"protocol_whitelist": "file"})


def origin_of(url: str, whose: str) -> str:
    """The scheme, host and port alone: cameras take passwords in the path and the query too.

    It refuses an address whose host is in doubt, so call it before connecting.
    """
    if parts := _URL.fullmatch(url):
        scheme, authority, rest = parts.groups()
        host = authority.rpartition("@")[2]
        # Before a password's unescaped / ? or #, what looks like the host is the user's name.
        if "@" not in rest and re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?", host):
            return f"{scheme.lower()}://{host}"
    raise InvalidInputError(
        f"bad_{whose}",
        f"The {whose}'s address has no clear host. Write it as scheme://user:password@host:port, "
        "and percent-encode any @ / ? or # in the password, and any @ after the host.",
    )


def _camera(device: str) -> Source:
    name, is_number = f"camera:{device}", device.isdecimal()
    if sys.platform == "darwin":
        return Source("camera", name, f"{device}:none", "avfoundation", {"framerate": "30"})
    if sys.platform == "win32":
        address, format = (device, "vfwcap") if is_number else (f"video={device}", "dshow")
        return Source("camera", name, address, format)
    return Source("camera", name, f"/dev/video{device}" if is_number else device, "v4l2")
