"""What a running process holds beside the service."""

from dataclasses import dataclass

from fastapi import Request

from faceodds.access.keyring import Keyring
from faceodds.api.admission import Queue, RateLimiter
from faceodds.api.workers import Workers
from faceodds.engine.background import Background
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError, UnavailableError


@dataclass(frozen=True)
class Runtime:
    service: Service
    keyring: Keyring
    workers: Workers
    queue: Queue
    rate_limiter: RateLimiter
    background: Background  # It runs the checks and groupings.
    upkeep: Background

    def check_ready(self) -> None:
        try:
            self.service.database.check_health()
            self.service.cache.catch_up()
        except FaceoddsError as error:
            raise UnavailableError(error.code, error.detail) from None
        for loop in (self.background, self.upkeep, self.service.audit_log.writer):
            loop.check_health()


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime
