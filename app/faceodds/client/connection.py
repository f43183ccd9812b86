"""Requests, retries and paging. httpx's errors and the service's problems become ours here."""

import ipaddress
import json
import logging
import re
import secrets
import ssl
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from faceodds import errors
from faceodds.client.plans import (
    Found,
    Pause,
    Plan,
    Result,
    Stream,
    drive,
    drive_async,
    finish,
    finish_async,
    work,
)
from faceodds.defaults import FALLBACK_HEADER, FALLBACK_NOTICE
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

logger = logging.getLogger("faceodds")


class Base64(bytes):
    """It goes into JSON as it is. Escaping a photo would be most of the client's work."""


class Endpoint(ABC):
    """The plans of requests to one server. `credentials` gives each request its headers.

    `key_advice` is said if the key is refused.
    """

    _http: httpx.Client | httpx.AsyncClient

    def __init__(
        self,
        url: str,
        credentials: Callable[[], dict[str, str]],
        *,
        timeout: float = DEFAULT_TIMEOUT,
        retry_for: float = DEFAULT_RETRY_FOR,
        tls: ssl.SSLContext | None = None,
        direct: bool = False,
        key_advice: str | None = None,
    ) -> None:
        base = _parse_url(url)
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self._credentials, self._key_advice = credentials, key_advice
        self._retry_for = retry_for
        self._unwarned = threading.Lock()
        if base.scheme == "http":
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Unused, so it loads no certificates.
        options: dict[str, Any] = {"verify": tls or True, "limits": _LIMITS}
        connect = min(timeout, _CONNECT_SECONDS)
        client, transport = self._kinds()
        try:
            if direct or is_this_machine(base.host):
                # Given a transport, httpx leaves the environment's proxies alone.
                options = {"transport": transport(**options)}
                connect = timeout  # A service that is still loading is slow to shake hands.
            waits = httpx.Timeout(timeout, connect=connect)
            self._http = client(base_url=base, timeout=waits, **options)
        except (OSError, ValueError, httpx.InvalidURL) as error:
            raise errors.InvalidInputError(
                "bad_environment",
                f"A proxy variable, SSL_CERT_FILE or SSL_CERT_DIR cannot be used: {error}.",
            ) from error

    def send(
        self,
        method: str,
        path: str,
        body: Fields | bytes | None = None,
        *,
        query: Fields | None = None,
        keyed: bool = True,
        repeatable: bool = False,
    ) -> Plan[bytes]:
        """Tries again after a 429 or a 503, unless that might do twice what is not `repeatable`."""
        content = (yield from work(to_json, body)) if isinstance(body, Mapping) else body
        media_type = "application/octet-stream" if content is body else "application/json"
        given = {name: value for name, value in (query or {}).items() if value is not None}
        give_up_at = time.monotonic() + self._retry_for
        while True:
            headers = self._credentials() if keyed else {}
            if content is not None:
                headers["Content-Type"] = media_type
            reply: httpx.Response = yield self._http.build_request(
                method, path, content=content, params=given, headers=headers
            )
            if FALLBACK_HEADER in reply.headers and self._unwarned.acquire(blocking=False):
                logger.warning(FALLBACK_NOTICE)
            if reply.is_success:
                return reply.content
            error = self._error_in(reply)
            if not isinstance(error, errors.TryAgainError):
                raise error
            did_nothing = isinstance(error, errors.RateLimitedError) or error.code == "busy"
            is_safe = did_nothing or repeatable or method == "GET"
            if not is_safe or time.monotonic() + error.retry_after > give_up_at:
                raise error
            yield Pause(error.retry_after)

    def do(self, method: str, path: str) -> Plan[None]:
        yield from self.send(method, path)

    def ask(
        self,
        kind: type[Reply],
        method: str,
        path: str,
        body: Fields | bytes | None = None,
        **options: Any,
    ) -> Plan[Reply]:
        content = yield from self.send(method, path, body, **options)
        try:
            return kind.model_validate_json(content)
        except ValidationError:
            raise errors.FaceoddsError(
                "unexpected_reply",
                f"The reply from {self.url} is not what this call answers. Check the URL.",
            ) from None

    def pages(self, kind: type[Reply], path: str, **query: Any) -> Stream[Reply]:
        """Every item, fetched a page at a time as it is needed."""
        query["limit"] = MAX_PAGE_SIZE
        while True:
            page = yield from self.ask(Page[kind], "GET", path, query=query)  # type: ignore[valid-type]
            yield Found(page.items)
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

    @abstractmethod
    def _kinds(self) -> tuple[Callable[..., Any], Callable[..., Any]]:
        """httpx's client and transport."""

    def _error_in(self, reply: httpx.Response) -> errors.FaceoddsError:
        error = error_for(self.problem_in(reply))
        if isinstance(error, errors.TryAgainError):
            with suppress(ValueError):
                error.retry_after = max(int(reply.headers.get("retry-after", "")), 1)
        if error.code == "invalid_key" and self._key_advice:
            return errors.UnauthorizedError(error.code, self._key_advice)
        return error

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise errors.UnavailableError(
                NO_SERVICE, f"No service can be reached at {self.url}: {error}."
            ) from error
        except httpx.RequestError as error:
            raise errors.UnavailableError(
                "no_reply",
                f"{self.url} gave no reply ({type(error).__name__}). The call may have been done.",
            ) from error


class Connection(Endpoint):
    """Safe to share among threads."""

    _http: httpx.Client

    def run(self, plan: Plan[Result]) -> Result:
        return finish(plan, self._exchange)

    def iterate(self, stream: Stream[Result]) -> Iterator[Result]:
        return drive(stream, self._exchange)

    def close(self) -> None:
        self._http.close()

    def _kinds(self) -> tuple[type[httpx.Client], type[httpx.HTTPTransport]]:
        return httpx.Client, httpx.HTTPTransport

    def _exchange(self, request: httpx.Request) -> httpx.Response:
        with self._translating_errors():
            return self._http.send(request)


class AsyncConnection(Endpoint):
    _http: httpx.AsyncClient

    async def run(self, plan: Plan[Result]) -> Result:
        return await finish_async(plan, self._exchange)

    def iterate(self, stream: Stream[Result]) -> AsyncIterator[Result]:
        return drive_async(stream, self._exchange)

    async def close(self) -> None:
        await self._http.aclose()

    def _kinds(self) -> tuple[type[httpx.AsyncClient], type[httpx.AsyncHTTPTransport]]:
        return httpx.AsyncClient, httpx.AsyncHTTPTransport

    async def _exchange(self, request: httpx.Request) -> httpx.Response:
        with self._translating_errors():
            return await self._http.send(request)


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
    hint = errors.Hint.__members__.get((problem.hint or "").upper())
    return _KINDS.get(problem.status, errors.FaceoddsError)(
        problem.code,
        (hint and problem.cause) or problem.detail,
        hint=hint,
        faults=problem.faults,
        person_id=problem.person_id,
    )


def to_json(value: object) -> bytes:
    mark, photos = secrets.token_hex(16), list[Base64]()

    def as_text(field: object) -> str:
        if isinstance(field, Base64):
            photos.append(field)
            return mark
        if not isinstance(field, datetime):
            raise TypeError(f"it is a {type(field).__name__}")
        return field.isoformat()

    try:
        text = json.dumps(value, allow_nan=False, default=as_text).encode()
    except (TypeError, ValueError) as error:
        raise errors.InvalidInputError("invalid_field", f"A field is not JSON: {error}.") from None
    first, *others = text.split(mark.encode())
    return b"".join(chain([first], *zip(photos, others, strict=True)))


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


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
