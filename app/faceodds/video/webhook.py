"""Events as HTTP posts, signed as Standard Webhooks lays down."""

import base64
import binascii
import hmac
import json
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import httpx

from faceodds.client.connection import is_this_machine
from faceodds.errors import (
    FaceoddsError,
    InvalidInputError,
    SetupError,
    UnavailableError,
    os_errors_as,
)
from faceodds.process.files import atomic_write
from faceodds.video.events import Event, Sink
from faceodds.video.outbox import Outbox
from faceodds.video.source import origin_of

SECRET_VARIABLE = "FACEODDS_WEBHOOK_SECRET"
_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 10


class Webhook(Sink):
    def __init__(
        self, url: str, secret: str, say: Callable[[str], None], *, snapshots: bool
    ) -> None:
        self._url, self._name = _checked(url), f"The webhook at {origin_of(url, 'webhook')}"
        self._key, self._snapshots = _key_of(secret), snapshots
        direct = httpx.HTTPTransport() if is_this_machine(self._url.host) else None
        self._http = httpx.Client(timeout=_TIMEOUT_SECONDS, transport=direct)
        self._outbox = Outbox(self._post, say)

    def send(self, event: Event) -> None:
        fields = event.model_dump(mode="json")
        if self._snapshots:
            fields["image"] = base64.b64encode(event.crop).decode()
        self._outbox.put((f"{event.visit_id}-{event.event}", json.dumps(fields)))

    def close(self) -> int:
        with closing(self._http):
            return self._outbox.close()

    def _post(self, message: tuple[str, str]) -> None:
        (message_id, body), now = message, str(int(time.time()))
        signature = hmac.digest(self._key, f"{message_id}.{now}.{body}".encode(), "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with self._http.stream("POST", self._url, content=body, headers=headers) as reply:
                status, wait = reply.status_code, reply.headers.get("retry-after", "")
        except httpx.RequestError as error:
            cause = f"{self._name} gave no reply ({type(error).__name__})."
            raise UnavailableError("webhook_away", cause, 0) from None
        cause = f"{self._name} answered {status}."
        if status >= 500 or status in (408, 429):
            raise UnavailableError("webhook_away", cause, int(wait) if wait.isdecimal() else 0)
        if status >= 300:
            raise FaceoddsError("webhook_refused", cause)


def kept_secret(data_dir: Path, say: Callable[[str], None]) -> str:
    """It is made at the first use, so that no post goes unsigned."""
    file = data_dir / "webhook-secret"
    with os_errors_as(SetupError, "no_secret", f"Cannot use {file}", f"Set {SECRET_VARIABLE}."):
        if not file.exists():
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_write(file) as new:
                new.write(_SECRET_PREFIX.encode() + base64.b64encode(secrets.token_bytes(32)))
            say(f"Posts to the webhook are signed with a new secret, which is in {file}.")
        return file.read_text("utf-8").strip()


def _key_of(secret: str) -> bytes:
    if not secret.startswith(_SECRET_PREFIX):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True)
    except binascii.Error:
        cause = f"The webhook's secret starts with {_SECRET_PREFIX}, but the rest is not base64."
        raise InvalidInputError("bad_secret", cause) from None


def _checked(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        cause = "The webhook's address must look like https://host/path."
        raise InvalidInputError("bad_webhook", cause)
    return url
