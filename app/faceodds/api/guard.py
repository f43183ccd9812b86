"""The door of every route that touches data: key, role, rate and size, before the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, max_body_bytes
from faceodds.api.problems import reply_with_problem
from faceodds.api.runtime import runtime_of
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, UnauthorizedError
from faceodds.records import Role

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class Rule(NamedTuple):
    role: Role
    every_gallery: bool
    photos: int


def needs(
    role: Role, *, every_gallery: bool = False, photos: int = 0
) -> Callable[[Endpoint], Endpoint]:
    """Declare who may call an endpoint. A guarded route cannot be made without it.

    `role` is the least role. With `every_gallery`, a key that is tied to galleries is refused;
    otherwise it reaches those that `Caller.gallery` opens for it. `photos` sizes the body's limit.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["rule"] = Rule(role, every_gallery, photos)
        return endpoint

    return mark


class GuardedRoute(APIRoute):
    """A dependency would not do: FastAPI reads the body before it runs them."""

    def secret_in(self, request: Request) -> str:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise UnauthorizedError("missing_key", "Send the header `Authorization: Bearer KEY`.")
        return secret.strip()

    def reply_to_error(self, request: Request, error: Exception) -> Response:
        return reply_with_problem(request, error)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        rule: Rule = vars(self.endpoint)["rule"]

        async def guarded(request: Request) -> Response:
            try:
                await self._check_key(request, rule)
                max_bytes = max_body_bytes(request, rule.photos)
                with runtime_of(request).queue.admit(request, max_bytes) as admitted:
                    response = await handle(admitted)
            except Exception as error:
                response = self.reply_to_error(request, _unwrapped(error))
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return guarded

    async def _check_key(self, request: Request, rule: Rule) -> None:
        runtime, secret = runtime_of(request), self.secret_in(request)
        # A known key costs no query here. `current_caller` asks the store whether it still holds.
        caller = runtime.keyring.recognise(secret)
        caller = caller or await run_in_threadpool(runtime.keyring.authenticate, secret)
        caller.require(rule.role)
        runtime.rate_limiter.spend(caller.grant)
        if rule.every_gallery:
            caller.require_every_gallery()
        request.scope["faceodds.key"] = secret


def current_caller(request: Request) -> Caller:
    """Queries the store, so call it off the event loop."""
    return runtime_of(request).keyring.authenticate(request.scope["faceodds.key"])


CurrentCaller = Annotated[Caller, Depends(current_caller)]


async def _service_of(request: Request, _caller: CurrentCaller) -> Service:
    """Only for a key that still holds. It is async so that it takes no thread."""
    return runtime_of(request).service


CurrentService = Annotated[Service, Depends(_service_of)]


async def reply_from_worker(request: Request, work: Callable[[Service, Caller], str]) -> Response:
    """For calls that bring photos or embeddings. `work` gives the reply's JSON."""
    runtime = runtime_of(request)
    reply = await runtime.workers.run(lambda: work(runtime.service, current_caller(request)))
    return Response(reply, request.scope["route"].status_code or 200, media_type=JSON)


def guarded_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=f"/v1{prefix}", tags=[tag], route_class=GuardedRoute)


def _unwrapped(error: Exception) -> Exception:
    """FastAPI turns whatever is raised while it reads a body into a plain 400."""
    if isinstance(error, HTTPException) and isinstance(error.__cause__, FaceoddsError):
        return error.__cause__
    return error
