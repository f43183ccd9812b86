"""Moves a model's calibration to the population that it will serve."""

from dataclasses import replace

import numpy as np
from scipy.special import log_ndtr, ndtr

from faceodds_model.calibration import Curve, ImpostorPrior, ScoreCalibration
from faceodds_model.errors import ModelError
from faceodds_model.measures.measure import Measure
from faceodds_model.model import Model
from faceodds_model.training import curves
from faceodds_model.training.rounds import MOST_PHOTOS, Round, round_of
from faceodds_model.training.samples import Samples

FEWEST_PEOPLE = 10
_FEWEST_GENUINE_PAIRS = 100
_LEAST_DRIFT = 0.25


def refit_calibration(model: Model, templates: Samples, rng: np.random.Generator) -> Model:
    """One photo a person is enough: it is impostors that set the rates.

    What so few faces cannot show is kept: the traits, and the far tail, which only ever widens.
    """
    if (people := len(np.unique(templates.people))) < FEWEST_PEOPLE:
        raise ModelError(f"Calibration needs at least {FEWEST_PEOPLE} people, not {people}.")
    faces = round_of(templates, model.layout, MOST_PHOTOS, rng)
    refitted = {
        name: _refit(model.calibration[name], measure, faces)
        for name, measure in model.measures.items()
    }
    return replace(model, calibration=refitted)


def _refit(old: ScoreCalibration, measure: Measure, faces: Round) -> ScoreCalibration:
    z = faces.z_scores(old, measure.score(faces.probes, faces.references))
    low, middle, high = np.quantile(z[faces.impostor], ndtr([-1, 0, 1])).tolist()
    # The population is known now, so the prior has only to cover its drift and the sample's error.
    error = max(1 / faces.people**0.5, _LEAST_DRIFT)
    new = replace(old, prior=ImpostorPrior(max(middle, 0) + error, max((high - low) / 2, 1)))

    normalised = faces.normalised(new, z)
    seen = np.quantile(normalised[faces.impostor], ndtr(faces.reach))
    expected = np.interp(-log_ndtr(-faces.reach), -old.log_rate.y, old.log_rate.x)
    log_rate = Curve(old.log_rate.x * max(seen / expected, 1), old.log_rate.y)
    genuine = normalised[faces.genuine]
    enough = len(genuine) >= _FEWEST_GENUINE_PAIRS
    return replace(
        new,
        log_rate=log_rate,
        log_ratio=curves.log_ratio_curve(genuine, log_rate) if enough else old.log_ratio,
        measured_rate=faces.measured_rate,
    )
