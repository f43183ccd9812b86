"""Our errors as CompreFace reports them: a status, a number and a message."""

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from faceodds.api.compreface.replies import Fault
from faceodds.api.problems import problem_for
from faceodds.errors import FaceoddsError, TryAgainError

_NO_FACE = (400, 28)
# By our code. Double Take reads 28 as "no faces", and anything else as an error.
_TRANSLATED = {
    "missing_field": (400, 5),
    "invalid_key": (404, 10),
    "unknown_gallery": (404, 10),
    "missing_key": (400, 20),
    "bad_base64": (400, 21),
    "no_face": _NO_FACE,
    "poor_quality": _NO_FACE,
    "bad_threshold": _NO_FACE,
    "empty_image": _NO_FACE,
    "damaged_image": _NO_FACE,
    "unsupported_image": _NO_FACE,
    "several_faces": (400, 31),
    "missing_parameter": (400, 33),
    "missing_part": (400, 34),
    "forbidden_character": (400, 36),
    "unknown_person": (404, 42),
    "person_exists": (400, 43),
    "unknown_face": (404, 44),
}
# For the rest, by our status. CompreFace has no roles or rate limits, so those keep their status.
_BY_STATUS = {400: (400, 26), 409: (400, 26), 422: (400, 26), 403: (403, 10), 503: (503, 41)}
# In CompreFace's own terms.
_MESSAGES = {
    "not_this_person": "The face is clearly not that of this subject's other examples.",
    "several_faces": "More than one face is in the image.",
}


def reply_with_fault(error: Exception) -> Response:
    problem = problem_for(error)
    code = problem.code
    if isinstance(error, RequestValidationError) and error.errors()[0]["type"] == "missing":
        code = "missing_parameter" if error.errors()[0]["loc"][0] == "query" else "missing_field"
    status, number = _TRANSLATED.get(code) or _BY_STATUS.get(problem.status, (problem.status, 0))
    message = problem.detail
    if isinstance(error, FaceoddsError) and error.hint:  # Hints name fields that this API lacks.
        message = _MESSAGES.get(code, f"{error.cause}.")
    headers = {"Retry-After": str(error.retry_after)} if isinstance(error, TryAgainError) else None
    return JSONResponse(Fault(message=message, code=number).model_dump(), status, headers)
