"""One file of a known size over HTTP, through stalls, dropped connections and busy servers."""

import os
import ssl
import sys
import time
from contextlib import suppress

import httpx
from rich.console import Console
from rich.progress import DownloadColumn, Progress

_TIMEOUT = httpx.Timeout(8.0, connect=5.0)
# Between tries that bring no new byte. The first is always taken, the others within the patience.
_PAUSES = (0.25, 0.75, 2.0)
_PATIENCE_SECONDS = 10.0
# A link that is slower than this on average, after a head start, would hold a start up for hours.
_LEAST_BYTES_PER_SECOND, _HEAD_START_SECONDS = 4000, 30.0
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_VARIABLES = ("ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


class DownloadError(Exception):
    """`retry_after` is None if another try would end the same way."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def download(url: str, size: int, content: bytearray) -> None:
    """Fills `content` to at least `size`, from where it ends. What came stays there on an error.

    Not hf_hub_download: that takes timeouts from the environment and reports usage.
    """
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(file=sys.stderr)) as progress:
        transfer = _Transfer(url, size, content, progress)
        furthest, pauses, since = len(content), list(_PAUSES), time.monotonic()
        while len(content) < size:
            try:
                transfer.attempt()
            except DownloadError as error:
                if len(content) > furthest:
                    furthest, pauses, since = len(content), list(_PAUSES), time.monotonic()
                if error.retry_after is None or not pauses:
                    raise
                is_first = len(pauses) == len(_PAUSES)
                pause = max(pauses.pop(0), error.retry_after)
                if pause + (0 if is_first else time.monotonic() - since) > _PATIENCE_SECONDS:
                    raise
                time.sleep(pause)


class _Transfer:
    def __init__(self, url: str, size: int, content: bytearray, progress: Progress) -> None:
        self._url, self._size, self._content, self._progress = url, size, content, progress
        self._task = progress.add_task(url.rpartition("/")[2], total=size, visible=False)
        self._deadline = time.monotonic() + _HEAD_START_SECONDS

    def attempt(self) -> None:
        headers = {"Accept-Encoding": "identity"}
        if self._content:
            headers["Range"] = f"bytes={len(self._content)}-"
        try:
            # A proxy that inspects TLS has its authority in the system's store or SSL_CERT_FILE.
            trust = httpx.create_ssl_context(trust_env=False)
            trust.load_default_certs()
            with httpx.stream(
                "GET",
                self._url,
                headers=headers,
                verify=trust,
                follow_redirects=True,
                timeout=_TIMEOUT,
            ) as reply:
                self._receive(reply)
        except DownloadError:
            raise
        # A proxy's address or its replies can fail with any kind of error, not only httpx's.
        except Exception as error:
            raise DownloadError(_cause_of(error), 0 if _may_pass(error) else None) from error

    def _receive(self, reply: httpx.Response) -> None:
        status, content = reply.status_code, self._content
        if not reply.is_success:
            wait = _retry_after(reply) if status in _PASSING_STATUSES else None
            raise DownloadError(f"it answered {status}", wait)
        if status != httpx.codes.PARTIAL_CONTENT:
            content.clear()
        for chunk in reply.iter_bytes():
            content += chunk
            self._progress.update(self._task, completed=len(content), visible=True)
            if len(content) >= self._size:
                return
            self._deadline += len(chunk) / _LEAST_BYTES_PER_SECOND
            if time.monotonic() > self._deadline:
                raise DownloadError("it sends too slowly")
        raise DownloadError(f"it sent only {len(content):,} of {self._size:,} bytes", 0)


def _retry_after(reply: httpx.Response) -> int:
    with suppress(ValueError):
        return int(reply.headers.get("retry-after", ""))
    return 0


def _may_pass(error: BaseException) -> bool:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    is_untrusted = cause is not None
    return isinstance(error, httpx.TransportError) and not is_untrusted


def _cause_of(error: Exception) -> str:
    """Names only: a proxy's address may hold a password."""
    given = [name for name in _VARIABLES if os.environ.get(name) or os.environ.get(name.lower())]
    return f"{type(error).__name__}: {error}" + (f"; see {', '.join(given)}" if given else "")
