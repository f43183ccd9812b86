"""Our errors as RFC 9457 problem documents: the one place that maps them to HTTP."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from faceodds import errors
from faceodds.process.failures import log_failure
from faceodds.results import Problem

PROBLEM_JSON = "application/problem+json"


def problem_for(error: Exception) -> Problem:
    match error:
        case errors.FaceoddsError():
            return _problem(
                error.status,
                error.code,
                error.detail,
                cause=error.hint and error.cause,
                hint=error.hint and error.hint.name.lower(),
                faults=error.faults and {_printable(n): m for n, m in error.faults.items()},
                person_id=error.person_id,
            )
        case RequestValidationError():
            return problem_for(errors.invalid_fields(error.errors()))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return _problem(error.status_code, code, f"{error.detail.rstrip('.')}.")
        case ClientDisconnect():
            return _problem(400, "disconnected", "The connection closed during the upload.")
    log_failure("A request", error)
    return _problem(500, "internal_error", "The service failed. Its log says where.")


def reply_with_problem(_request: Request, error: Exception) -> Response:
    problem = problem_for(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if isinstance(error, errors.UnauthorizedError):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, errors.TryAgainError):
        headers["Retry-After"] = str(error.retry_after)
    return Response(problem.model_dump_json(), problem.status, headers, PROBLEM_JSON)


def _problem(status: int, code: str, detail: str, **data: Any) -> Problem:
    title = HTTPStatus(status).phrase
    return Problem(title=title, status=status, code=code, detail=_printable(detail), **data)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
