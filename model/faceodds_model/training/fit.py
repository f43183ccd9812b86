"""From labelled features to a projector and all of the measures."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from faceodds_model.measures.measure import SUMMARIES, Measure
from faceodds_model.projector import Projector
from faceodds_model.training import baselines
from faceodds_model.training.optimal import fit_pooled, projection_paths
from faceodds_model.training.projection import ProjectorFit
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.tuning import CrossValidation, best_liu_p

Report = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """What gave the features. `spaces` are runs of columns that each describe one aspect."""

    encoder: str = "arrays"
    fingerprint: str = ""
    licences: Mapping[str, str] = field(default_factory=dict)
    spaces: Mapping[str, slice] = field(default_factory=dict)
    cue_names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Fitted:
    """`ridge` and `liu_p` are the values used, whether they were given or chosen."""

    projector: Projector
    measures: dict[str, Measure]
    ridge: float
    liu_p: float


def fit_measures(samples: Samples, source: Source, settings: Settings, report: Report) -> Fitted:
    rng = np.random.default_rng(settings.seed)
    report("Finding discriminant features")
    validation = CrossValidation(samples, source.spaces, source.cue_names, settings, rng)
    ridge = validation.best_ridge() if settings.ridge is None else settings.ridge
    whole = ProjectorFit(samples, source.spaces, source.cue_names, settings, rng)
    projector = whole.projector(ridge, rng)
    layout = projector.layout
    templates = samples.with_vectors(projector.project(samples.vectors, samples.cues))
    components = baselines.Components.of(projector, templates)

    report("Fitting optimal")
    pairs = validation.pairs(ridge, layout)
    liu_p = settings.liu_p or best_liu_p(pairs, layout.discriminants)
    measures = [
        fit_pooled(layout, pairs, len(samples.repeated_people())),
        baselines.pca_mahalanobis(components, settings.terms),
        baselines.soft_lda(components, settings.terms, ridge),
        baselines.bayesian(components, settings.terms),
        *baselines.whitened_cosines(components),
        *baselines.discriminant_measures(layout.discriminants, liu_p),
    ]
    for name, path in projection_paths(layout, templates, components, settings).items():
        report(f"Fitting {name}")
        measures += deque(path, maxlen=1)
    by_name = {measure.name: measure for measure in measures}
    return Fitted(projector, {name: by_name[name] for name in SUMMARIES}, ridge, liu_p)
