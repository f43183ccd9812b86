"""Headers that depend on the set-up: CORS for the listed origins, and the fallback's mark."""

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faceodds.api.compreface.route import ROOT
from faceodds.defaults import FALLBACK_HEADER
from faceodds.engine.models import FALLBACK_MODEL
from faceodds.engine.service import Service


def add_headers(app: FastAPI, service: Service) -> None:
    if service.fallback:
        app.add_middleware(_FallbackMark)
    if service.settings.cors_origins:
        app.add_middleware(
            _Cors,
            allow_origins=service.settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID", FALLBACK_HEADER],
            allow_private_network=True,
        )


class _Cors(CORSMiddleware):
    """The CompreFace dialect answers every origin by itself, as CompreFace does."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        answer = self.app if path.startswith(f"{ROOT}/") else super().__call__
        await answer(scope, receive, send)


class _FallbackMark:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                mark = FALLBACK_HEADER.lower().encode(), FALLBACK_MODEL.encode()
                message["headers"] = [*message["headers"], mark]
            await send(message)

        await self._app(scope, receive, send_marked)
