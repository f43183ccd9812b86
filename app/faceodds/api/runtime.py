"""What a running process holds beside the service."""

from dataclasses import dataclass

from fastapi import Request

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
