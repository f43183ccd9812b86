"""Is the service up, and what does it run?"""

from fastapi import APIRouter, Request

from faceodds.api.guard import CurrentCaller, CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.api.runtime import runtime_of
from faceodds.records import Role
from faceodds.results import Health, ModelInfo

open_router = APIRouter(tags=["Service"])
router = guarded_router("Service")


@open_router.get("/health", **documented("Check that the service is ready"))
def health(request: Request) -> Health:
    """Ready means that the store is sound, the index has caught up and background work runs."""
    runtime = runtime_of(request)
    runtime.check_ready()
    return runtime.service.health


@open_router.get("/health/live", **documented("Check that the process is alive"))
async def liveness(request: Request) -> Health:
    """It asks nothing of the database, so an outage there gets no replica restarted."""
    return runtime_of(request).service.health


@router.get("/model", **documented("Describe the model, its measures and the limits"))
@needs(Role.IDENTIFY)
def describe_model(service: CurrentService, caller: CurrentCaller) -> ModelInfo:
    described = service.describe_model()
    if service.fallback and caller.grant.owns_service:
        return described.model_copy(update={"notice": service.fallback.instructions()})
    return described
