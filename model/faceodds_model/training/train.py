"""Trains a whole model: measures on most of the people, calibration on the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceodds_model.errors import ModelError
from faceodds_model.model import Model
from faceodds_model.training.calibration import fit_calibration
from faceodds_model.training.fit import Fitted, Report, Source, fit_measures
from faceodds_model.training.samples import Population, Samples
from faceodds_model.training.settings import Settings
from faceodds_model.training.trait_detectors import with_detectors
from faceodds_model.traits import TraitTerms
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
    *,
    look_alikes: Sequence[Population] = (),
    donor: Model | None = None,
) -> Trained:
    """`is_held_out` marks the rows of the people to calibrate on; without it they are drawn.

    Each kind of altered copy teaches a trait, and so does each of the `look_alikes`: other people
    who share one, such as babies. With a `donor` of the same encoder, its traits are the start.
    """
    check_enough_people(len(samples.repeated_people()))
    _check_numbers(samples, source)
    rng = np.random.default_rng(settings.seed)
    if is_held_out is None:
        is_held_out = _draw_held_out(samples, settings.held_out, rng)
    fitted = fit_measures(
        samples.take(~is_held_out & source.shows_whole_face(samples)), source, settings, report
    )

    report("Calibrating on held-out people")
    return calibrate_measures(name, fitted, samples, is_held_out, source, rng, look_alikes, donor)


def calibrate_measures(
    name: str,
    fitted: Fitted,
    samples: Samples,
    is_held_out: Flags,
    source: Source,
    rng: np.random.Generator,
    look_alikes: Sequence[Population] = (),
    donor: Model | None = None,
) -> Trained:
    known: dict[str, TraitTerms] = {}
    if donor:
        projector, known = donor.lend_traits(fitted.projector)
    else:
        ordinary = samples.take(~is_held_out & (samples.conditions == 0))
        copies = _copies(samples, ~is_held_out, source)
        projector = with_detectors(fitted.projector, ordinary, [*look_alikes, *copies])

    def templates(some: Samples) -> Samples:
        return some.with_vectors(projector.project(some.vectors, some.cues))

    held_out = templates(samples.take(is_held_out))
    ordinary = held_out.take(held_out.conditions == 0)
    populations = [
        replace(one, samples=templates(one.samples))
        for one in [*look_alikes, *_copies(samples, is_held_out, source)]
    ]
    model = Model(
        name=name,
        encoder=source.encoder,
        encoder_fingerprint=source.fingerprint,
        licences=dict(source.licences),
        projector=projector,
        measures=fitted.measures,
        calibration=fit_calibration(
            fitted.measures, projector.layout, ordinary, populations, known, rng
        ),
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


def _copies(samples: Samples, rows: Flags, source: Source) -> list[Population]:
    names = dict(enumerate(source.conditions, 1))
    return [
        Population(
            names.get(number, f"condition {number}"),
            samples.take(rows & (samples.conditions == number)),
        )
        for number in np.setdiff1d(samples.conditions[rows], 0).tolist()
    ]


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
