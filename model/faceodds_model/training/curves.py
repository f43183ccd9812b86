"""The curves of a scale, from strangers' and true pairs' scores."""

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from faceodds_model.calibration import Curve, Doubles
from faceodds_model.vectors import Flags, Floats

# One standard normal stranger in 10,000 reaches this.
MATCH_DEVIATE = 3.72

# A quantile is trusted if this many scores lie beyond it. A few wrong labels then cannot move it.
_SCORES_BEYOND = 200
_SHORTEST_REACH = 1.3
_NARROWEST_SPREAD = 0.95
_LEAST_STRETCH = 0.8
# Past 1 in 100,000, relatives and doubles make the tail heavier than calibration can see.
_FAR_DEVIATE, _FAR_STRETCH = 4.25, 0.3
# A tail is widened for each deviate by which its pairs fall short of this.
_TRUSTED_REACH, _UNSEEN_STRETCH = 2.75, 0.6
_BEYOND_STRANGERS, _CERTAIN_DEVIATE, _NEAR_COPY = 5.0, 10.0, 0.15
_KNOT_SPACING = 0.7
_EVENTS_TO_MEASURE = 3
_RATIO_BANDWIDTH = 0.4
# This share of true pairs is taken to land anywhere, whatever the sample showed.
_STRAY_SHARE, _STRAY_SPREAD = 0.01, 4.0
_LEAST_RATIO_SLOPE = 0.5


def deviate_curve(strangers: Floats) -> Curve:
    """Takes these scores to a standard normal. The last, longest segment sets the tail's slope."""
    reach = _reach(len(strangers))
    inner = np.linspace(-reach, reach - 1, max(round((2 * reach - 1) / _KNOT_SPACING), 2))
    knots = np.append(inner, reach)
    scores = np.quantile(strangers, ndtr(knots)).astype(np.float64)
    # Tied scores would give a vertical step.
    least_step = 1e-3 * (scores[-1] - scores[0]) or 1.0
    return Curve(_rising(scores, least_step * knots), knots)


def reaching_certainty(deviate: Curve, own_score: float) -> Curve:
    """Steeper just below a face's score against itself, if strangers come nowhere near that.

    A distance cannot fall below zero, so a straight tail would leave a poor face's copy in doubt.
    """
    bend = own_score - _NEAR_COPY * (own_score - deviate.x[-1])
    if deviate(bend) < _BEYOND_STRANGERS or deviate(own_score) >= _CERTAIN_DEVIATE:
        return deviate
    return Curve(
        np.append(deviate.x, [bend, own_score]),
        np.append(deviate.y, [deviate(bend), _CERTAIN_DEVIATE]),
    )


def deviate_line(deviates: Doubles) -> Curve:
    """Takes another population's deviates to a standard normal, by their middle and upper tail.

    The spread is never taken to be much below training's, since a small sample can miss a tail.
    """
    reach = _reach(len(deviates))
    middle, upper = np.quantile(deviates, [0.5, ndtr(reach)])
    spread = max((upper - middle) / reach, _NARROWEST_SPREAD)
    return Curve(np.array([middle, middle + spread]), np.array([0.0, 1.0]))


def tail_stretch(standings: Doubles, people: int) -> float:
    """How wide the strangers' tail is beside a standard normal's; wider, if the people are few."""
    reach = _reach(len(standings))
    seen = np.quantile(standings, ndtr(reach)) / reach
    return float(max(seen, _LEAST_STRETCH) + 2 / people)


def unseen_tail(pairs: int) -> float:
    """Further stretch where the pairs are too few to show whether the tail is heavy."""
    return _UNSEEN_STRETCH * max(_TRUSTED_REACH - _reach(pairs, shortest=0.75), 0)


def measured_rate(different: Flags) -> float:
    """The lowest rate that these pairs can show. The matrix holds each of them twice."""
    return min(2 * _EVENTS_TO_MEASURE / int(different.sum()), 1.0)


def log_rate_curve(stretch: float) -> Curve:
    """A normal tail. Straight lines between its points, and beyond them, keep serving in NumPy."""
    deviates = np.concatenate([[-6.0, -4.0], np.arange(-3, 7, 0.25), np.arange(7.0, 13)])
    far = _FAR_STRETCH * np.maximum(deviates - _FAR_DEVIATE, 0)
    return Curve(deviates * stretch + far, log_ndtr(-deviates))


def log_ratio_curve(own: Doubles, stretch: float) -> Curve:
    """True pairs' density over that of strangers, held to rise with the standing."""
    standings = np.arange(-1.0, 8.5, 0.5)
    width = max(_RATIO_BANDWIDTH, float(own.std()) * len(own) ** -0.2)
    smoothed = _normal_density(standings[:, None] - own, width).mean(axis=1)
    stray = _normal_density(standings - own.mean(), _STRAY_SPREAD + float(own.std()))
    density = (1 - _STRAY_SHARE) * smoothed + _STRAY_SHARE * stray
    log_ratios = np.log(density) - np.log(_normal_density(standings, stretch))
    # From the top down, so that the correction only ever lowers a probability.
    return Curve(
        standings, -_rising(-log_ratios[::-1], -_LEAST_RATIO_SLOPE * standings[::-1])[::-1]
    )


def _reach(count: int, shortest: float = _SHORTEST_REACH) -> float:
    return max(float(-ndtri(min(_SCORES_BEYOND / count, 0.5))), shortest)


def _rising(values: Doubles, floor: Doubles) -> Doubles:
    """The values, raised where they would climb more slowly than `floor` does."""
    return np.maximum.accumulate(values - floor) + floor


def _normal_density(offsets: Doubles, spread: float) -> Doubles:
    return np.asarray(np.exp(-0.5 * np.square(offsets / spread)) / (spread * np.sqrt(2 * np.pi)))
