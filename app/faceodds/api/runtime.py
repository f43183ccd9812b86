"""What a running process holds beside the service."""

from dataclasses import dataclass

from fastapi import Request

from faceodds.api.admission import Queue, RateLimiter
from faceodds.api.workers import Workers
from faceodds.duplicates.runner import CheckRunner
from faceodds.engine.service import Service


@dataclass(frozen=True)
class Runtime:
    service: Service
    workers: Workers
    queue: Queue
    rate_limiter: RateLimiter
    check_runner: CheckRunner


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime
