"""The ASGI application around a service."""

import faulthandler
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from faceodds.access.keyring import Keyring
from faceodds.api.admission import Queue, RateLimiter
from faceodds.api.compreface.routers import routers as compreface_routers
from faceodds.api.headers import add_headers
from faceodds.api.observer import Observer
from faceodds.api.openapi import DESCRIPTION, build_document
from faceodds.api.problems import reply_with_problem
from faceodds.api.routes import (
    audit,
    batches,
    checks,
    console,
    docs,
    faces,
    galleries,
    groups,
    keys,
    matching,
    metrics,
    people,
    sightings,
    status,
    weights,
)
from faceodds.api.runtime import Runtime
from faceodds.api.workers import Workers
from faceodds.duplicates.checks import run_check
from faceodds.engine.background import Background
from faceodds.engine.index_saver import IndexSaver
from faceodds.engine.jobs import JobRunner
from faceodds.engine.service import Service
from faceodds.errors import FaceoddsError
from faceodds.settings import Settings
from faceodds.sightings.erasure import erase_expired
from faceodds.sightings.groupings import run_grouping

_UPKEEP_SECONDS, _JOBS_SECONDS, _SAVING_SECONDS = 1.0, 2.0, 2.0
_CLOSING_SECONDS = 5


def create_app(service: Service, settings: Settings, threads: int) -> FastAPI:
    app = FastAPIOffline(
        title="faceodds",
        version=version("faceodds"),
        description=DESCRIPTION,
        license_info={"name": "Apache-2.0", "identifier": "Apache-2.0"},
        redoc_url=None,  # ReDoc fetches a logo from its maker's server.
        docs_url=None,
        static_url=docs.STATIC_URL,
        generate_unique_id_function=lambda route: route.name,
        # Whatever the environment says: FastAPI's exporters could carry request data away.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys((FaceoddsError, HTTPException), reply_with_problem),
        lifespan=_lifespan,
    )
    queue = Queue(settings.queue_size, settings.request_timeout)
    app.state.runtime = Runtime(
        service,
        Keyring(service, settings),
        Workers(threads, service.metrics),
        queue,
        RateLimiter(),
        Background("job runner", _JOBS_SECONDS, is_busy=lambda: queue.places.taken > 0),
        Background("upkeep", _UPKEEP_SECONDS),
    )
    for routes in (matching, batches, galleries, people, faces, checks, sightings, groups, keys):
        app.include_router(routes.router)
    for router in (
        faces.crops_router,
        status.router,
        metrics.router,
        audit.router,
        weights.router,
        docs.router,
        status.open_router,
        console.router,
        *compreface_routers,
    ):
        app.include_router(router)
    console.insist_on_web_types()
    add_headers(app, service)
    app.add_middleware(Observer, metrics=service.metrics)
    app.openapi = partial(build_document, app)  # type: ignore[method-assign]
    return app


def _keep_up(service: Service) -> bool:
    service.keep_up()
    return erase_expired(service)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    runtime: Runtime = app.state.runtime
    service = runtime.service
    jobs = JobRunner(service, runtime.background, {"check": run_check, "grouping": run_grouping})
    saver = IndexSaver(service.database, service.model)
    saving = Background("index saver", _SAVING_SECONDS, lambda: runtime.queue.places.taken > 0)
    with (
        saving.running(partial(saver.save_if_due, saving)),
        runtime.upkeep.running(partial(_keep_up, service)),
        runtime.background.running(jobs.run_next),
        service.audit_log.running(),  # It closes first, since the others may be stuck on a lock.
    ):
        yield
        # A thread that is stuck, as on a lock, cannot be stopped. This logs where, and exits.
        faulthandler.dump_traceback_later(_CLOSING_SECONDS, exit=True)
    runtime.workers.close()
    service.database.close()
