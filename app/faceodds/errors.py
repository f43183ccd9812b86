"""The one exception family. A message names the cause and never holds face data."""


class FaceoddsError(Exception):
    """`code` is stable and meant for programs; `detail` is meant for people."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(FaceoddsError):
    """The input cannot be used as it is."""


class UnsupportedMediaError(InvalidInputError):
    """The bytes are in no format that is accepted."""


class TooLargeError(InvalidInputError):
    """The input is past a stated limit."""


class UnauthorizedError(FaceoddsError):
    """The key is missing, unknown or revoked."""


class ForbiddenError(FaceoddsError):
    """The key's role or galleries do not allow this."""


class NotFoundError(FaceoddsError):
    """No such gallery, person, face, key or job."""


class ConflictError(FaceoddsError):
    """The request is at odds with what is stored."""


class RateLimitedError(FaceoddsError):
    """The key has used up its rate limit for now."""


class UnavailableError(FaceoddsError):
    """The service is busy or its database is away; the same call may work later."""


class StorageFullError(FaceoddsError):
    """There is no room to write. Searches still work."""


class SetupError(FaceoddsError):
    """The model, its weights or the store cannot be used, so nothing can start."""
