"""Everything that one process loads once and all requests share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from faceodds import limits
from faceodds.defaults import DEFAULT_DEVICE, DEFAULT_MEASURE, FALLBACK_NOTICE
from faceodds.engine.audit_log import AuditLog
from faceodds.engine.fallback import Fallback, fallback_of
from faceodds.engine.gallery_cache import GalleryCache
from faceodds.engine.kept_weights import obtain_weights
from faceodds.engine.models import ModelSource, adopt_model, note_choice, pipeline_for
from faceodds.engine.probes import ProbeReader
from faceodds.engine.sighting_cache import SightingCache
from faceodds.errors import SetupError, UnavailableError
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.runtime.placement import Placement, placing_networks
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
    sighting_cache: SightingCache
    audit_log: AuditLog
    metrics: Metrics
    settings: Settings
    fallback: Fallback | None

    @property
    def notice(self) -> str | None:
        return FALLBACK_NOTICE if self.fallback else None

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
                self.sighting_cache.catch_up()

    def keep_up(self) -> None:
        """An idle process must also forget the people that another one deleted."""
        self.cache.catch_up()
        self.sighting_cache.catch_up()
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


def open_pipeline(settings: Settings, source: ModelSource, threads: int) -> Pipeline:
    weights_dir, device = obtain_weights(settings, source.model.encoder), settings.device
    # What bf16 and integers do to embeddings has been measured only on processors.
    exact = settings.full_precision or device != DEFAULT_DEVICE
    try:
        with placing_networks(Placement(device, settings.saved_networks)):
            return pipeline_for(source, weights_dir, threads, full_precision=exact)
    except RuntimeError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise SetupError("device_failed", f"{device} cannot run the networks: {cause}") from error


def open_service(
    settings: Settings, database: Database, source: ModelSource, threads: int
) -> Service:
    pipeline = open_pipeline(settings, source, threads)
    adopt_model(database, source)
    note_choice(database, settings)
    metrics = Metrics()
    probes = ProbeReader(pipeline, source.model, metrics)
    cache = GalleryCache(database, source.model)
    sighting_cache = SightingCache(database, source.model)
    fallback = fallback_of(settings, database, source)
    audit_log = AuditLog(database, settings.audit_days)
    return Service(
        source, probes, database, cache, sighting_cache, audit_log, metrics, settings, fallback
    )
