"""The door of every route that touches data: key, role, rate and size, before the body is read."""

import traceback
from collections.abc import Callable, Coroutine, Iterator
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from faceodds.access.caller import Caller
from faceodds.api.bodies import JSON, max_body_bytes
from faceodds.api.problems import reply_with_problem
from faceodds.api.runtime import runtime_of
from faceodds.api.ticket import Ticket
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError, UnauthorizedError
from faceodds.process.allowance import current_allowance
from faceodds.records import Role

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class Rule(NamedTuple):
    role: Role
    every_gallery: bool
    photos: int
    writes: bool


def needs(
    role: Role, *, every_gallery: bool = False, photos: int = 0, writes: bool = False
) -> Callable[[Endpoint], Endpoint]:
    """Declare who may call an endpoint. A guarded route cannot be made without it.

    `role` is the least role. With `every_gallery`, a key that is tied to galleries is refused;
    otherwise it reaches those that `Caller.gallery` opens for it. `photos` sizes the body's limit.
    `writes` marks a route by which even an `identify` key may write, if the gallery allows it.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["rule"] = Rule(role, every_gallery, photos, writes)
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

    def check_query(self, request: Request) -> None:
        """A misspelt filter must not quietly select everybody."""
        names = [name for name, _ in request.query_params.multi_items()]
        if names and self._rule.photos:
            raise InvalidInputError(
                "field_in_query", "This call's fields go in the body, not the URL."
            )
        known = self._query_names
        for place, name in enumerate(names):
            if name not in known:
                takes = ", ".join(known) or "none"
                cause = f"{name[:60]!r} is no query parameter of this call, which takes {takes}."
                raise InvalidInputError("invalid_field", cause)
            if name in names[:place]:
                raise InvalidInputError("invalid_field", f"{name}: It is given twice.")

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                response = await self._within_bounds(request, handle)
            except Exception as error:
                response = self.reply_to_error(request, error)
                traceback.clear_frames(error.__traceback__)  # They hold the body.
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return guarded

    @property
    def _rule(self) -> Rule:
        rule: Rule = vars(self.endpoint)["rule"]
        return rule

    @cached_property
    def _query_names(self) -> list[str]:
        return list(_query_names_of(self.dependant))

    async def _within_bounds(self, request: Request, handle: Handler) -> Response:
        await self._check_key(request, self._rule)
        self.check_query(request)
        queue = runtime_of(request).queue
        ticket = Ticket(queue, key_id_of(request), partial(current_caller, request))
        try:
            bounded = ticket.bounded(request, max_body_bytes(request, self._rule.photos))
            with ticket.in_force():
                response = await (
                    handle(bounded) if self._rule.photos else _in_turn(bounded, handle)
                )
            return ticket.delivering(response, may_refuse=request.method == "GET")
        except BaseException:
            ticket.close()
            raise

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
        request.scope["faceodds.key_id"] = caller.grant.key_id


async def _in_turn(request: Request, handle: Handler) -> Response:
    """For the routes that bring no photo, which the framework runs on its own threads."""
    await request.body()  # A stalled upload must hold no turn.
    workers, reads = runtime_of(request).workers, request.method == "GET"
    async with workers.turn_to_read[key_id_of(request)] if reads else workers.turn_to_write:
        current_allowance().check()
        return await handle(request)


def _query_names_of(dependant: Dependant) -> Iterator[str]:
    for field in dependant.query_params:
        yield field.alias
    for inner in dependant.dependencies:
        yield from _query_names_of(inner)


def key_id_of(request: Request) -> str:
    key_id: str = request.scope["faceodds.key_id"]
    return key_id


def current_caller(request: Request) -> Caller:
    """Queries the store, so call it off the event loop."""
    return runtime_of(request).keyring.authenticate(request.scope["faceodds.key"])


CurrentCaller = Annotated[Caller, Depends(current_caller)]


async def _service_of(request: Request, _caller: CurrentCaller) -> Service:
    """Only for a key that still holds. It is async so that it takes no thread."""
    return runtime_of(request).service


CurrentService = Annotated[Service, Depends(_service_of)]


async def reply_from_worker(
    request: Request, work: Callable[[Service, Caller], str | Callable[[], str]]
) -> Response:
    """For calls that bring photos or embeddings.

    `work` gives the reply's JSON or, if the call writes, a last step that does so and gives it.
    """
    runtime = runtime_of(request)
    reply = await runtime.workers.run(
        key_id_of(request), lambda: work(runtime.service, current_caller(request))
    )
    if callable(reply):
        reply = await runtime.workers.write(reply)
    return Response(reply, request.scope["route"].status_code or 200, media_type=JSON)


def guarded_router(tag: str, prefix: str = "") -> APIRouter:
    return APIRouter(prefix=f"/v1{prefix}", tags=[tag], route_class=GuardedRoute)
