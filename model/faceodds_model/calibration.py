"""Every number between a score and a decision. All of them are stored in the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model.traits import TraitTerms
from faceodds_model.vectors import Doubles, Floats

# A curve's end segments are carried on for this many times their length.
_REACH = 1e6


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines between points, carried on past both ends."""

    x: Doubles
    y: Doubles

    def __post_init__(self) -> None:
        if self.x.ndim != 1 or self.x.shape != self.y.shape or len(self.x) < 2:
            raise ValueError("A calibration curve needs two or more points.")
        if not (np.isfinite([self.x, self.y]).all() and (np.diff(self.x) > 0).all()):
            raise ValueError("A calibration curve's points must be finite and in order.")

    def __call__(self, values: Floats | float) -> Doubles:
        return np.asarray(np.interp(values, *self._extended))

    def inverse(self, values: Floats | float) -> Doubles:
        """For a curve that rises all the way."""
        return np.asarray(np.interp(values, *self._extended[::-1]))

    @cached_property
    def _extended(self) -> tuple[Doubles, Doubles]:
        x, y = (
            np.hstack([a[0] - _REACH * (a[1] - a[0]), a, a[-1] + _REACH * (a[-1] - a[-2])])
            for a in (self.x, self.y)
        )
        return x, y


@dataclass(frozen=True)
class DecisionRule:
    """The numbers that are chosen rather than fitted. docs/decisions.md gives each one's reason."""

    fusion_sharpness: float = 3.0
    prior_mean_weight: float = 2.0
    spread_errors: float = 2.0
    same_person_lead: float = 4.5
    close_call_factor: float = 30.0


@dataclass(frozen=True)
class ImpostorPrior:
    """The z-scores expected of a gallery's strangers before its cohort has shown any.

    Training's have mean 0 and spread 1. These are higher, for what no trait foresees.
    """

    mean: float
    spread: float


@dataclass(frozen=True, eq=False)
class ScoreCalibration:
    """One measure's way from a score to a false-match rate and a likelihood ratio."""

    measure: str
    rule: DecisionRule
    z_score: Curve  # of a score: training's impostors are standard normal
    traits: TraitTerms
    prior: ImpostorPrior
    log_rate: Curve  # of a normalised score: the log chance that one impostor reaches it
    log_ratio: Curve  # of a normalised score: the log likelihood ratio, genuine to impostor
    measured_rate: float  # lower rates, for one comparison, are extrapolated
    lowest_genuine: float  # two ordinary photos of one person seldom have a lower z-score
