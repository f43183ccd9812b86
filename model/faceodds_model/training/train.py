"""Trains a whole model: measures on most of the people, calibration on the rest."""

import math
from dataclasses import dataclass

import numpy as np

from faceodds_model.errors import ModelError
from faceodds_model.model import Model
from faceodds_model.training.calibration import fit_calibration
from faceodds_model.training.fit import Report, Source, fit_measures
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.vectors import Flags

# People with two photos or more.
FEWEST_TO_FIT = 10
FEWEST_TO_CALIBRATE = 5
_LARGEST_FEATURE = 1e12


@dataclass(frozen=True, eq=False)
class Trained:
    """`held_out` holds the templates of the people that only the calibration has seen."""

    model: Model
    held_out: Samples
    ridge: float
    liu_p: float


def train_model(
    name: str,
    samples: Samples,
    source: Source,
    settings: Settings,
    report: Report = lambda step: None,
    is_held_out: Flags | None = None,
) -> Trained:
    """`is_held_out` marks the rows of the people to calibrate on; without it they are drawn."""
    check_enough_people(len(samples.repeated_people()))
    _check_numbers(samples, source)
    rng = np.random.default_rng(settings.seed)
    if is_held_out is None:
        is_held_out = _draw_held_out(samples, settings.held_out, rng)
    fitted = fit_measures(samples.take(~is_held_out), source, settings, report)

    report("Calibrating on held-out people")
    held_out = samples.take(is_held_out)
    held_out = held_out.with_vectors(fitted.projector.project(held_out.vectors, held_out.cues))
    model = Model(
        name=name,
        encoder=source.encoder,
        encoder_fingerprint=source.fingerprint,
        licences=dict(source.licences),
        projector=fitted.projector,
        measures=fitted.measures,
        calibration=fit_calibration(fitted.measures, fitted.projector.layout, held_out, rng),
    )
    return Trained(model, held_out, fitted.ridge, fitted.liu_p)


def check_enough_people(repeated: int) -> None:
    """`repeated` is how many people have two photos or more."""
    needed = FEWEST_TO_FIT + FEWEST_TO_CALIBRATE
    if repeated < needed:
        raise ModelError(
            f"Training needs at least {needed} people with two usable photos or more each, and "
            f"there are {repeated}: add {needed - repeated} more. A few hundred such people give "
            "a good model."
        )


def _draw_held_out(samples: Samples, share: float, rng: np.random.Generator) -> Flags:
    repeated = len(samples.repeated_people())
    aside = min(max(math.ceil(share * repeated), FEWEST_TO_CALIBRATE), repeated - FEWEST_TO_FIT)
    return samples.deal(np.array([repeated - aside, aside]), rng) > 0


def _check_numbers(samples: Samples, source: Source) -> None:
    for name, columns in source.spaces.items():
        if not samples.vectors[:, columns].size:
            raise ModelError(f"The feature space {name!r} has no columns.")
    if not max(-float(samples.vectors.min()), float(samples.vectors.max())) < _LARGEST_FEATURE:
        raise ModelError(f"Features must be finite numbers below {_LARGEST_FEATURE:g}.")
    if source.cue_names and (
        samples.cues is None
        or samples.cues.shape[1:] != (len(source.cue_names),)
        or not np.isfinite(samples.cues).all()
    ):
        raise ModelError(f"Every training row needs {len(source.cue_names)} finite quality cues.")
