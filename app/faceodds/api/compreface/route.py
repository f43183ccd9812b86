"""The door of the dialect's routes: its key header, its errors, and its clients' odd URLs."""

import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response, Security
from fastapi.security import APIKeyHeader

from faceodds.api.compreface.errors import reply_with_fault
from faceodds.api.compreface.replies import Fault
from faceodds.api.guard import GuardedRoute
from faceodds.errors import InvalidInputError, UnauthorizedError

ROOT = "/api/v1"
TAG = "CompreFace"
KEY_HEADER = "x-api-key"
# Its JavaScript SDK runs in browsers. A page cannot borrow a key, as it could a cookie.
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}

_KEY_SHAPE = re.compile(r"fo_\w+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# That SDK joins options with "?", which would enroll a subject "ada?det_prob_threshold=0.8".
_MISJOINED = re.compile(rb"\?(?=(det_prob_threshold|prediction_count|face_plugins|status)=)")


class CompreFaceRoute(GuardedRoute):
    def secret_in(self, request: Request) -> str:
        secret = request.path_params.get("api_key") or request.headers.get(KEY_HEADER, "")
        if not secret.strip():
            raise UnauthorizedError("missing_key", f"Send the header `{KEY_HEADER}: KEY`.")
        return str(secret.strip())

    def check_query(self, request: Request) -> None:
        """CompreFace ignores what it does not know."""

    def reply_to_error(self, request: Request, error: Exception) -> Response:
        is_unknown = isinstance(error, UnauthorizedError) and error.code == "invalid_key"
        if is_unknown and not _KEY_SHAPE.fullmatch(self.secret_in(request)):
            error = InvalidInputError("malformed_key", "The API key is not a known key or a UUID.")
        return reply_with_fault(error)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        guarded = super().get_route_handler()

        async def handle(request: Request) -> Response:
            request.scope["query_string"] = _MISJOINED.sub(b"&", request.scope["query_string"])
            response = await guarded(request)
            response.headers.update(ANY_ORIGIN)
            return response

        return handle


class CompreFaceRouter(APIRouter):
    """Each path also answers with a slash at its end."""

    def __init__(self, prefix: str) -> None:
        # Only for the OpenAPI document: the route has checked the key before any dependency runs.
        scheme = APIKeyHeader(name=KEY_HEADER, scheme_name="compreface_key", auto_error=False)
        super().__init__(
            prefix=ROOT + prefix,
            tags=[TAG],
            route_class=CompreFaceRoute,
            dependencies=[Security(scheme)],
            responses={
                "4XX": {"model": Fault, "description": "Refused"},
                "5XX": {"model": Fault, "description": "Failed"},
            },
            generate_unique_id_function=lambda route: f"compreface_{route.name}",
        )

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().add_api_route(path, endpoint, **options)
        options["include_in_schema"] = False
        super().add_api_route(f"{path}/", endpoint, **options)
