"""Requests, retries and paging. httpx's errors and the service's problems become ours here."""

import ipaddress
import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from faceodds import errors
from faceodds.limits import MAX_PAGE_SIZE
from faceodds.records import Page
from faceodds.results import Problem

Reply = TypeVar("Reply", bound=BaseModel)
Fields = Mapping[str, Any]

NO_SERVICE = "no_service"
DEFAULT_TIMEOUT = 120.0
DEFAULT_RETRY_FOR = 120.0
_CONNECT_SECONDS = 10.0
# An idle connection is dropped sooner than any server drops it, so that the two never race.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=3)
_KINDS = {
    kind.status: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, errors.FaceoddsError) and "status" in vars(kind)
}


class Connection:
    """Safe to share among threads. `credentials` gives each request its headers."""

    def __init__(
        self,
        url: str,
        credentials: Callable[[], dict[str, str]],
        *,
        timeout: float = DEFAULT_TIMEOUT,
        retry_for: float = DEFAULT_RETRY_FOR,
        tls: ssl.SSLContext | None = None,
        direct: bool = False,
    ) -> None:
        base = _parse_url(url)
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self._credentials = credentials
        self._retry_for = retry_for
        if base.scheme == "http":
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Unused, so it loads no certificates.
        options: dict[str, Any] = {"verify": tls or True, "limits": _LIMITS}
        connect = min(timeout, _CONNECT_SECONDS)
        if direct or _is_this_machine(base.host):
            # Given a transport, httpx leaves the environment's proxies alone.
            options = {"transport": httpx.HTTPTransport(**options)}
            connect = timeout  # A service that is still loading is slow to shake hands.
        self._http = httpx.Client(
            base_url=base, timeout=httpx.Timeout(timeout, connect=connect), **options
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        body: Fields | None = None,
        *,
        query: Fields | None = None,
        keyed: bool = True,
    ) -> bytes:
        """Tries again after a 503 or a 429, which both mean that nothing was done."""
        content = None if body is None else to_json(body)
        given = {name: value for name, value in (query or {}).items() if value is not None}
        give_up_at = time.monotonic() + self._retry_for
        while True:
            headers = self._credentials() if keyed else {}
            reply = self._send_once(method, path, content, given, headers)
            if reply.is_success:
                return reply.content
            error = error_for(self.problem_in(reply))
            if not isinstance(error, errors.TryAgainError):
                raise error
            with suppress(ValueError):
                error.retry_after = max(int(reply.headers.get("retry-after", "")), 1)
            if time.monotonic() + error.retry_after > give_up_at:
                raise error
            time.sleep(error.retry_after)

    def ask(
        self, kind: type[Reply], method: str, path: str, body: Fields | None = None, **options: Any
    ) -> Reply:
        try:
            return kind.model_validate_json(self.send(method, path, body, **options))
        except ValidationError:
            raise errors.FaceoddsError(
                "unexpected_reply",
                f"The reply from {self.url} is not what this call answers. Check the URL.",
            ) from None

    def pages(self, kind: type[Reply], path: str, **query: Any) -> Iterator[Reply]:
        """Every item, fetched a page at a time as it is needed."""
        query["limit"] = MAX_PAGE_SIZE
        while True:
            page = self.ask(Page[kind], "GET", path, query=query)  # type: ignore[valid-type]
            yield from page.items
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def problem_in(self, reply: httpx.Response) -> Problem:
        try:
            return Problem.model_validate_json(reply.content)
        except ValidationError:  # A proxy's page, or another kind of server.
            detail = f"{self.url} answered {reply.status_code} {reply.reason_phrase}."
            return Problem(
                title="", status=reply.status_code, code="unexpected_reply", detail=detail
            )

    def _send_once(
        self, method: str, path: str, content: bytes | None, query: Fields, headers: dict[str, str]
    ) -> httpx.Response:
        if content is not None:
            headers = headers | {"Content-Type": "application/json"}
        try:
            return self._http.request(method, path, content=content, params=query, headers=headers)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise errors.UnavailableError(
                NO_SERVICE, f"No service can be reached at {self.url}: {error}."
            ) from error
        except httpx.RequestError as error:
            raise errors.UnavailableError(
                "no_reply",
                f"{self.url} gave no reply ({type(error).__name__}). The call may have been done.",
            ) from error


def path_of(*parts: str) -> str:
    """An id such as `..` would turn a call on one person into a call on their whole gallery."""
    for part in parts:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", part):
            raise errors.InvalidInputError(
                "invalid_field",
                f"{part[:60]!r} is neither an id nor a gallery's name. "
                "For a label's id, call people.find.",
            )
    return "/".join(("/v1", *parts))


def error_for(problem: Problem) -> errors.FaceoddsError:
    return _KINDS.get(problem.status, errors.FaceoddsError).from_reply(problem.code, problem.detail)


def to_json(value: object) -> bytes:
    try:
        return json.dumps(value, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise errors.InvalidInputError("invalid_field", f"A field is not JSON: {error}.") from None


def checked_key(key: str) -> str:
    """httpx would quote a key that cannot be a header in its error."""
    if not re.fullmatch(r"[ -~]+", key.strip()):
        raise errors.UnauthorizedError("invalid_key", "An API key is one line of ASCII text.")
    return key.strip()


def _parse_url(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return parsed.copy_with(query=None, fragment=None)
    raise errors.InvalidInputError("bad_url", "The URL must look like http://127.0.0.1:8000.")


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
