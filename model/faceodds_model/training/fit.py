"""From labelled features to a projector and all of the measures."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from faceodds_model.measures.measure import SUMMARIES, Measure
from faceodds_model.projector import Projector
from faceodds_model.training import baselines
from faceodds_model.training.optimal import fit_pooled, projection_paths
from faceodds_model.training.projection import ProjectorFit
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.tuning import CrossValidation, best_liu_p
from faceodds_model.vectors import Flags

Report = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """What gave the features. `spaces` are runs of columns that each describe one aspect.

    `conditions` names the kinds of altered copy, which samples number from 1. Those that are
    `hiding` part of the face teach only traits, or the measures would learn to ignore that part.
    """

    encoder: str = "arrays"
    fingerprint: str = ""
    licences: Mapping[str, str] = field(default_factory=dict)
    spaces: Mapping[str, slice] = field(default_factory=dict)
    cue_names: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    hiding: tuple[str, ...] = ()

    def shows_whole_face(self, samples: Samples) -> Flags:
        hidden = [self.conditions.index(name) + 1 for name in self.hiding]
        return ~np.isin(samples.conditions, hidden)


@dataclass(frozen=True, eq=False)
class Fitted:
    """`ridge` and `liu_p` are the values used, whether they were given or chosen."""

    projector: Projector
    measures: dict[str, Measure]
    ridge: float
    liu_p: float


def fit_optimal(samples: Samples, source: Source, settings: Settings) -> Fitted:
    """The projector, `optimal`, and the measures that work on discriminant features as they are."""
    rng = np.random.default_rng(settings.seed)
    validation = CrossValidation(samples, source.spaces, source.cue_names, settings, rng)
    ridge = validation.best_ridge() if settings.ridge is None else settings.ridge
    whole = ProjectorFit(samples, source.spaces, source.cue_names, settings, rng)
    projector = whole.projector(ridge)
    pairs = validation.pairs(ridge, projector.layout)
    width = projector.layout.discriminants
    liu_p = settings.liu_p or best_liu_p(pairs, width)
    measures = [
        fit_pooled(
            projector.layout, pairs, len(samples.repeated_people()), len(np.unique(samples.photos))
        ),
        *baselines.discriminant_measures(width, liu_p),
    ]
    return Fitted(projector, {measure.name: measure for measure in measures}, ridge, liu_p)


def fit_measures(samples: Samples, source: Source, settings: Settings, report: Report) -> Fitted:
    report("Fitting discriminant features and optimal")
    fitted = fit_optimal(samples, source, settings)
    projector = fitted.projector
    templates = samples.with_vectors(projector.project(samples.vectors, samples.cues))
    components = baselines.Components.of(projector, templates)
    measures = [
        *fitted.measures.values(),
        baselines.pca_mahalanobis(components, settings.terms),
        baselines.soft_lda(components, settings.terms, fitted.ridge),
        baselines.bayesian(components, settings.terms),
        *baselines.whitened_cosines(components),
    ]
    report("Fitting optimal_projections and optimal_raw")
    for path in projection_paths(projector.layout, templates, components, settings).values():
        measures += deque(path, maxlen=1)
    by_name = {measure.name: measure for measure in measures}
    return replace(fitted, measures={name: by_name[name] for name in SUMMARIES})
