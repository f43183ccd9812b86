"""The one exception family. A message names the cause and never holds face data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Any

FAULTS_NAMED = 5
_NAME_LENGTH = 60


class Hint(Enum):
    """A way past an error, as the API words it and as a command does."""

    SKIP_QUALITY = "set check_quality to false", "give --no-check-quality"
    FORCE = "set force to true", "give --force"
    CHOOSE_FACE = "set face to largest or central", "give --face largest or --face central"

    def __init__(self, in_api: str, in_command: str) -> None:
        self.in_api, self.in_command = f", or {in_api}.", f", or {in_command}."


class FaceoddsError(Exception):
    """`code` is stable and meant for programs; `detail` is meant for people.

    `detail` is the `cause` followed by any `hint`, so give such a cause without its full stop.
    `faults` and `person_id` are what `results.Problem` says.
    `status` is how the service reports this kind of error, and how the client knows it again.
    """

    status = 500

    def __init__(
        self,
        code: str,
        cause: str,
        *,
        hint: Hint | None = None,
        faults: Mapping[str, str] | None = None,
        person_id: str | None = None,
    ) -> None:
        super().__init__(code, cause)
        self.code, self.cause, self.hint = code, cause, hint
        self.faults, self.person_id = faults, person_id
        self.detail = cause + hint.in_api if hint else cause

    def __str__(self) -> str:
        return self.detail

    @property
    def for_command(self) -> str:
        return self.cause + self.hint.in_command if self.hint else self.cause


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


class TooSlowError(FaceoddsError):
    """The request was given up, with nothing changed, since it ran out of time."""

    status = 408


class ConflictError(FaceoddsError):
    """The request is at odds with what is stored."""

    status = 409


class TryAgainError(FaceoddsError):
    """The same call may work after `retry_after` seconds."""

    def __init__(self, code: str, cause: str, retry_after: int = 1, **data: Any) -> None:
        super().__init__(code, cause, **data)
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


@contextmanager
def os_errors_as(
    kind: type[FaceoddsError], code: str, what: str, advice: str = ""
) -> Iterator[None]:
    """`what` says what failed, as in "Cannot read x". The system's reason follows it."""
    try:
        yield
    except OSError as error:
        raise kind(code, f"{what}: {error.strerror}. {advice}".rstrip()) from error


def invalid_fields(
    faults: Sequence[Mapping[str, Any]], known: Iterable[str] = ()
) -> InvalidInputError:
    """From pydantic's list of faults. It names each field and never repeats a value."""
    if faults[0]["type"] == "json_invalid":
        return MalformedError("bad_json", f"The body is not JSON: {faults[0]['ctx']['error']}.")
    named = {
        ".".join(map(str, fault["loc"]))[:_NAME_LENGTH] or "body": fault["msg"]
        for fault in faults[:FAULTS_NAMED]
    }
    detail = "; ".join(f"{name}: {message}" for name, message in named.items()) + "."
    kinds = {fault["type"] for fault in faults}
    if "extra_forbidden" in kinds and (fields := ", ".join(known)):
        detail += f" The fields are {fields}."
    if "model_attributes_type" in kinds:
        detail += " Send a JSON object, with Content-Type: application/json."
    return InvalidInputError("invalid_field", detail, faults=named)
