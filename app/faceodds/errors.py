"""The one exception family. A message names the cause and never holds face data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FAULTS_NAMED = 5
_NAME_LENGTH = 60


class FaceoddsError(Exception):
    """`code` is stable and meant for programs; `detail` is meant for people.

    `status` is how the service reports this kind of error, and how the client knows it again.
    """

    status = 500

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(FaceoddsError):
    """The input cannot be used as it is."""

    status = 422


class MalformedError(InvalidInputError):
    """The request cannot even be parsed."""

    status = 400


class UnsupportedMediaError(InvalidInputError):
    """The bytes are in no format that is accepted."""

    status = 415


class TooLargeError(InvalidInputError):
    """The input is past a stated limit."""

    status = 413


class UnauthorizedError(FaceoddsError):
    """The key is missing, unknown or revoked."""

    status = 401


class ForbiddenError(FaceoddsError):
    """The key's role or galleries do not allow this."""

    status = 403


class NotFoundError(FaceoddsError):
    """No such gallery, person, face, key or job."""

    status = 404


class ConflictError(FaceoddsError):
    """The request is at odds with what is stored."""

    status = 409


class TryAgainError(FaceoddsError):
    """The same call may work after `retry_after` seconds."""

    def __init__(self, code: str, detail: str, retry_after: int = 1) -> None:
        super().__init__(code, detail)
        self.retry_after = retry_after


class RateLimitedError(TryAgainError):
    """The key has used up its rate limit for now."""

    status = 429


class UnavailableError(TryAgainError):
    """The service is busy or its database is away."""

    status = 503


class StorageFullError(FaceoddsError):
    """There is no room to write. Searches still work."""

    status = 507


class SetupError(FaceoddsError):
    """The model, its weights or the store cannot be used, so nothing can start."""


def invalid_fields(
    faults: Sequence[Mapping[str, Any]], known: Iterable[str] = ()
) -> InvalidInputError:
    """From pydantic's list of faults. It names each field and never repeats a value."""
    if faults[0]["type"] == "json_invalid":
        return MalformedError("bad_json", f"The body is not JSON: {faults[0]['ctx']['error']}.")
    named = (
        f"{'.'.join(map(str, fault['loc']))[:_NAME_LENGTH] or 'body'}: {fault['msg']}"
        for fault in faults[:_FAULTS_NAMED]
    )
    detail, kinds = f"{'; '.join(named)}.", {fault["type"] for fault in faults}
    if "extra_forbidden" in kinds and (fields := ", ".join(known)):
        detail += f" The fields are {fields}."
    if "model_attributes_type" in kinds:
        detail += " Send a JSON object, with Content-Type: application/json."
    return InvalidInputError("invalid_field", detail)
