"""Moves a model's calibration to the population that it will serve."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faceodds_model.calibration import Calibration, Curve, Scale
from faceodds_model.errors import ModelError
from faceodds_model.measures.measure import Measure
from faceodds_model.model import Model
from faceodds_model.standing import discounted
from faceodds_model.training import curves
from faceodds_model.training.rounds import MOST_PHOTOS, Round, round_of
from faceodds_model.training.samples import Samples

FEWEST_PEOPLE = 10
# The population is known now, so the margin only has to cover its drift and its smaller groups.
_MARGIN_MEAN = 0.5
_FEWEST_OWN_PAIRS = 100


def refit_calibration(model: Model, samples: Samples, rng: np.random.Generator) -> Calibration:
    """`samples` holds templates. One photo a person is enough: it is strangers that set the rates.

    What so few faces cannot show is kept: the shape of the far tail, and what poor faces share.
    """
    if (people := len(np.unique(samples.people))) < FEWEST_PEOPLE:
        raise ModelError(f"Calibration needs at least {FEWEST_PEOPLE} people, not {people}.")

    def refit(scales: Mapping[str, Scale], faces: Round) -> dict[str, Scale]:
        return {name: _refit(scale, model.measures[name], faces) for name, scale in scales.items()}

    everyone = round_of(samples, MOST_PHOTOS, rng).bare(model.layout)
    refitted = replace(
        model.calibration, bare_scales=refit(model.calibration.bare_scales, everyone)
    )
    cued = samples.take(model.layout.has_cues(samples.vectors))
    if len(np.unique(cued.people)) < FEWEST_PEOPLE:
        return refitted
    return replace(refitted, scales=refit(refitted.scales, round_of(cued, MOST_PHOTOS, rng)))


def _refit(scale: Scale, measure: Measure, faces: Round) -> Scale:
    scores = measure.score(faces.probes, faces.references)
    before = discounted(scale.deviate(scores), scale.hardness, faces.probes, faces.references)
    moved = curves.deviate_line(before[faces.different])
    deviate = Curve(scale.deviate.x, moved(scale.deviate.y))
    margin = replace(scale.margin, mean=_MARGIN_MEAN)
    standings = faces.standings(deviate(scores), scale.hardness, margin)
    stretch = curves.tail_stretch(standings[faces.different], faces.people)
    own = standings[faces.own]
    enough = len(own) >= _FEWEST_OWN_PAIRS
    return Scale(
        deviate,
        scale.hardness,
        margin,
        # A tail that came out narrow owes that to the margin, which must not be taken back.
        curves.log_rate_curve(max(stretch, 1.0)),
        curves.log_ratio_curve(own, stretch) if enough else scale.log_ratio,
        measured_rate=curves.measured_rate(faces.different),
        lowest_own_deviate=float(moved(scale.lowest_own_deviate)),
    )
