"""The weights of the shipped models, for a service that has not downloaded them."""

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from faceodds.api.guard import CurrentService, guarded_router, needs
from faceodds.api.openapi import documented
from faceodds.management import weights
from faceodds.records import Role
from faceodds.results import WeightsFiles

router = guarded_router("Service", "/weights")


@router.get("", **documented("List the files of weights, and which of them are here"))
@needs(Role.ADMIN, every_gallery=True)
def list_weights(service: CurrentService) -> WeightsFiles:
    return weights.list_weights(service)


@router.post("", **documented("Hand over one file of weights", takes_file=True))
@needs(Role.ADMIN, every_gallery=True, photos=1)
async def add_weights(service: CurrentService, request: Request) -> WeightsFiles:
    """The body is the file, which is known by its SHA-256. The data directory keeps it."""
    return await run_in_threadpool(weights.add_weights, service, await request.body())
