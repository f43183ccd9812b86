"""Everything that one process loads once and all requests share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from faceodds import limits
from faceodds.defaults import DEFAULT_MEASURE
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.models import ModelSource, adopt_model, pipeline_for, upgrade_notice
from faceodds.engine.probes import ProbeReader
from faceodds.errors import UnavailableError
from faceodds.process.allowance import current_allowance
from faceodds.process.metrics import Metrics
from faceodds.results import Health, MeasureInfo, ModelInfo
from faceodds.settings import Settings
from faceodds.store.database import Database
from faceodds.store.write import Write
from faceodds_model.model import Model


@dataclass(frozen=True)
class Service:
    source: ModelSource
    probes: ProbeReader
    database: Database
    cache: GalleryCache
    metrics: Metrics
    notice: str | None

    @property
    def model(self) -> Model:
        return self.source.model

    @property
    def health(self) -> Health:
        return Health(status="ok", model=self.model.name, notice=self.notice)

    @contextmanager
    def write(self, key_id: str) -> Iterator[Write]:
        with self.metrics.timing("store"), self.database.write(key_id) as write:
            # With the write lock held, no revocation can come between this and the commit.
            current_allowance().confirm()
            yield write
        if write.erases:
            # Wipe the index now, not at the next search. The write stands either way.
            with suppress(UnavailableError):
                self.cache.catch_up()

    def keep_up(self) -> None:
        """An idle process must also forget the people that another one deleted."""
        self.cache.catch_up()
        self.database.keep_up()
        self.database.check_health()

    def describe_model(self) -> ModelInfo:
        model = self.model
        return ModelInfo(
            name=model.name,
            fingerprint=model.fingerprint,
            encoder=model.encoder_fingerprint,
            dimension=model.dimension,
            licences={**self.probes.pipeline.licences, **model.licences},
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
    metrics = Metrics()
    probes = ProbeReader(pipeline, source.model, metrics)
    cache = GalleryCache(database, source.model)
    return Service(source, probes, database, cache, metrics, upgrade_notice(settings, source))
