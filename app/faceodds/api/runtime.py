"""What a running process holds beside the service."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from faceodds.access.keyring import Keyring
from faceodds.api.admission import Queue, RateLimiter
from faceodds.api.workers import Workers
from faceodds.engine.background import Background
from faceodds.engine.service import Service


@dataclass(frozen=True)
class Runtime:
    service: Service
    keyring: Keyring
    workers: Workers
    queue: Queue
    rate_limiter: RateLimiter
    background: Background


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def _service_of(request: Request) -> Service:  # Async, so that it takes no thread.
    return runtime_of(request).service


CurrentService = Annotated[Service, Depends(_service_of)]
