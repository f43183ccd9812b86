"""The door of every route that touches data: key, role, rate and size, before the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from faceodds.access.caller import Caller, open_caller
from faceodds.api.bodies import max_body_bytes
from faceodds.api.problems import reply_with_problem
from faceodds.api.runtime import runtime_of
from faceodds.errors import FaceoddsError, UnauthorizedError
from faceodds.records import Role
from faceodds.store.keys import digest_of

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def needs(role: Role, *, photos: int = 0) -> Callable[[Endpoint], Endpoint]:
    """Give an endpoint's least role, and how many photos its body has room for."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint).update(role=role, photos=photos)
        return endpoint

    return mark


class GuardedRoute(APIRoute):
    """A dependency would not do: FastAPI reads the body before it runs them."""

    @property
    def role(self) -> Role:
        return Role(vars(self.endpoint)["role"])

    def secret_in(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise UnauthorizedError("missing_key", "Send the header `Authorization: Bearer KEY`.")
        return secret.strip()

    def reply_to_error(self, request: Request, error: Exception) -> Response:
        return reply_with_problem(request, error)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        role, photos = self.role, vars(self.endpoint)["photos"]

        async def guarded(request: Request) -> Response:
            try:
                await self._check_key(request, role)
                max_bytes = max_body_bytes(request, photos)
                with runtime_of(request).queue.admit(request, max_bytes) as admitted:
                    response = await handle(admitted)
            except Exception as error:
                response = self.reply_to_error(request, _unwrapped(error))
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return guarded

    async def _check_key(self, request: Request, role: Role) -> None:
        runtime = runtime_of(request)
        service, digest = runtime.service, digest_of(self.secret_in(request))
        # A known key costs no query here. `current_caller` asks the store whether it still holds.
        grant = service.grant_for(digest)
        if grant is None:
            grant = (await run_in_threadpool(open_caller, service, digest)).grant
        Caller(service, grant).require(role)
        runtime.rate_limiter.spend(grant)
        request.scope["faceodds.key"] = digest


def current_caller(request: Request) -> Caller:
    """Queries the store, so call it off the event loop."""
    return open_caller(runtime_of(request).service, request.scope["faceodds.key"])


CurrentCaller = Annotated[Caller, Depends(current_caller)]


def guarded_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=f"/v1{prefix}", tags=[tag], route_class=GuardedRoute)


def _unwrapped(error: Exception) -> Exception:
    """FastAPI turns whatever is raised while it reads a body into a plain 400."""
    if isinstance(error, HTTPException) and isinstance(error.__cause__, FaceoddsError):
        return error.__cause__
    return error
