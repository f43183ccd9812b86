"""Prometheus metrics."""

import os
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from faceodds.api.guard import CurrentService, GuardedRoute, needs
from faceodds.api.openapi import documented
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.records import Role

# Where worker processes pool their numbers. The name is the Prometheus client's.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

router = APIRouter(tags=["Service"], route_class=GuardedRoute)


class MetricsResponse(Response):
    media_type = "text/plain; version=0.0.4"


class _GallerySizes(Collector):
    def __init__(self, galleries: list[LiveGallery]) -> None:
        self._galleries = galleries

    def collect(self) -> Iterator[Metric]:
        for kind in ("people", "faces"):
            sizes = GaugeMetricFamily(
                f"faceodds_gallery_{kind}", f"Searchable {kind}.", labels=["gallery"]
            )
            for gallery in self._galleries:
                sizes.add_metric([gallery.name], getattr(gallery.index, kind))
            yield sizes


@router.get("/metrics", response_class=MetricsResponse, **documented("Read Prometheus metrics"))
@needs(Role.IDENTIFY, every_gallery=True)
def read_metrics(service: CurrentService) -> MetricsResponse:
    """Time by route and by stage, queue depth, gallery sizes and decisions."""
    registry = CollectorRegistry()
    if SHARED_FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(service.metrics.registry)
    registry.register(_GallerySizes(list(service.cache.galleries.values())))
    return MetricsResponse(generate_latest(registry))
