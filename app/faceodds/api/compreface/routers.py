"""The dialect's routers in order, ending with the routes that need no key and touch no data."""

from fastapi import APIRouter, Response

from faceodds.api.compreface import examples, matching, subjects
from faceodds.api.compreface.errors import reply_with_fault
from faceodds.api.compreface.route import ANY_ORIGIN, KEY_HEADER, ROOT
from faceodds.errors import NotFoundError
from faceodds.limits import MAX_PHOTO_BYTES, MAX_REQUEST_BYTES

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]

_keyless = APIRouter(prefix=ROOT, include_in_schema=False)
routers = (matching.router, subjects.router, examples.router, _keyless)


@_keyless.get("/config")
async def read_limits(response: Response) -> dict[str, int]:
    response.headers.update(ANY_ORIGIN)
    return {"clientMaxFileSize": MAX_PHOTO_BYTES, "clientMaxBodySize": MAX_REQUEST_BYTES}


@_keyless.get("/consistence/status")
async def read_consistence(response: Response) -> dict[str, str | bool]:
    """A store that mixes encoders cannot be opened, so one that is served is consistent."""
    response.headers.update(ANY_ORIGIN)
    return {
        "status": "OK",
        "dbIsInconsistent": False,
        "demoFaceCollectionIsInconsistent": False,
        "saveImagesToDB": True,
    }


@_keyless.options("/{path:path}")
async def allow_browsers() -> Response:
    allowed = {
        "Access-Control-Allow-Methods": ", ".join(_METHODS),
        "Access-Control-Allow-Headers": f"{KEY_HEADER}, content-type",
    }
    return Response(status_code=204, headers=ANY_ORIGIN | allowed)


@_keyless.api_route("/{path:path}", methods=_METHODS)
async def refuse_the_rest() -> Response:
    """The SDKs parse every reply as JSON."""
    reply = reply_with_fault(NotFoundError("not_found", "There is no such route or method."))
    reply.headers.update(ANY_ORIGIN)
    return reply
