"""Everything that one process loads once and all requests share."""

from dataclasses import dataclass, field

from faceodds import limits
from faceodds.calls import DEFAULT_MEASURE
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import (
    ModelSource,
    adopt_model,
    pipeline_for,
    upgrade_notice,
)
from faceodds.faces.pipeline import Pipeline
from faceodds.process.metrics import Metrics
from faceodds.records import Role
from faceodds.results import MeasureInfo, ModelInfo
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.keys import Grant, digest_of
from faceodds_model.model import Model

# The key in FACEODDS_API_KEY is never stored, so changing the variable withdraws it.
_CONFIGURED = Grant("configured", Role.ADMIN)


@dataclass(frozen=True)
class Service:
    source: ModelSource
    pipeline: Pipeline
    database: Database
    cache: GalleryCache
    configured_digest: str | None
    notice: str | None
    metrics: Metrics = field(default_factory=Metrics)

    @property
    def model(self) -> Model:
        return self.source.model

    def grant_for(self, digest: str) -> Grant | None:
        """What this key may do, as of the last catch-up."""
        return _CONFIGURED if digest == self.configured_digest else self.cache.grants.get(digest)

    def describe_model(self) -> ModelInfo:
        model = self.model
        return ModelInfo(
            name=model.name,
            fingerprint=model.fingerprint,
            encoder=model.encoder_fingerprint,
            dimension=model.dimension,
            licences={**self.pipeline.licences, **model.licences},
            default_measure=DEFAULT_MEASURE,
            measures=[MeasureInfo.model_validate(measure) for measure in model.measures.values()],
            limits={name.lower(): value for name, value in vars(limits).items() if name.isupper()},
            card=self.source.card,
            notice=self.notice,
        )


def open_service(
    settings: Settings, database: Database, source: ModelSource, threads: int
) -> Service:
    pipeline = pipeline_for(
        source, settings.weights_dir, threads, full_precision=settings.full_precision
    )
    adopt_model(database, source)
    key = settings.api_key
    return Service(
        source=source,
        pipeline=pipeline,
        database=database,
        cache=GalleryCache(database, source.model),
        configured_digest=digest_of(key.get_secret_value()) if key else None,
        notice=upgrade_notice(settings, source),
    )
