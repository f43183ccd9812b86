"""The curves of a calibration, from impostor and genuine scores."""

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from faceodds_model.calibration import Curve
from faceodds_model.vectors import Doubles, Floats

# One standard normal impostor in 10,000 reaches this.
MATCH_Z = 3.72
# A quantile is trusted if so many scores, and pairs of people, lie beyond it. A few wrong labels
# or look-alikes then cannot move it.
_SCORES_BEYOND, _PAIRS_OF_PEOPLE_BEYOND = 200, 5
# Past the longest, a set's relatives and wrong labels would have too much say.
_REACHES = (1.3, 3.58)
_KNOT_SPACING = 0.7
# How much of one face is blended into another, for the scores that impostors are too few to show.
BLENDS = np.linspace(0, 0.9, 10)


def separable_share(genuine: Doubles, impostors: Doubles) -> float:
    """Of the genuine z-scores, those that stand out from the impostors' as far as a match must."""
    return float(np.mean(genuine > impostors.mean() + MATCH_Z * impostors.std()))


def reach_of(scores: int, people: int) -> float:
    """The z-score up to which so many impostor scores, among so many people, show their tail."""
    share = max(_SCORES_BEYOND / scores, _PAIRS_OF_PEOPLE_BEYOND / (people * (people - 1) / 2))
    return float(np.clip(-ndtri(min(share, 0.5)), *_REACHES))


def z_score_curve(impostors: Floats, reach: float, blended: Floats, own_score: float) -> Curve:
    """Takes impostor scores to a standard normal, and carries that scale on to a perfect match.

    `blended` holds some pairs' scores at each of BLENDS. Past the reach, the z-score rises by one
    wherever their median rises by their spread. That undoes the measure's own scale: some are
    logarithms, and some level off. `own_score` is the least that a face scores against itself.
    """
    z = np.linspace(-reach, reach, round(2 * reach / _KNOT_SPACING) + 1)
    scores = np.quantile(impostors, ndtr(z)).astype(np.float64)
    # Tied scores would give a vertical step.
    least_slope = 1e-3 * (scores[-1] - scores[0]) or 1.0
    middle, upper = np.quantile(blended, ndtr([0, 1]), axis=1).astype(np.float64)
    # Blending shrinks a cosine's spread by this much, which real look-alikes would not.
    spreads = np.maximum(upper - middle, least_slope) / (1 - BLENDS**2) ** 1.5
    middle = np.maximum.accumulate(middle)
    rise = np.append(0, np.cumsum(2 * np.diff(middle) / (spreads[1:] + spreads[:-1])))
    rise -= np.interp(scores[-1], middle, rise)
    further = rise > _KNOT_SPACING / 2
    z, scores = np.append(z, reach + rise[further]), np.append(scores, middle[further])
    scores = _rising(scores, least_slope * z)
    # A near copy must match whatever traits it has, if no impostor comes anywhere near one.
    if own_score > scores[-1] and z[-1] > MATCH_Z:
        z, scores = np.append(z, 2 * z[-1]), np.append(scores, own_score)
    return Curve(scores, z)


def log_rate_curve(normalised: Doubles, reach: float, allowance: float) -> Curve:
    """A normal tail up to the usual match, and then a generalised Pareto tail of shape zero.

    The normal is as wide as the impostors at the reach, plus the `allowance`. A fitted shape comes
    out below zero, which would promise a score that no stranger can reach. The scale is the
    normal's own at the join, raised as far as the median excess shows a heavier tail.
    """
    z = np.linspace(-MATCH_Z, MATCH_Z, 33)
    log_rates = log_ndtr(-z)
    threshold, further = np.quantile(normalised, [ndtr(reach), 1 - ndtr(-reach) / 2])
    # A full cohort can narrow the tail, but a small gallery has none and must not count on that.
    width = max(threshold / reach, 1) + allowance
    heaviness = (further - threshold) / (-ndtri(ndtr(-reach) / 2) - reach)
    scale = max(width, heaviness) * (z[-1] - z[-2]) / (log_rates[-2] - log_rates[-1])
    return Curve(
        np.append(z * width, MATCH_Z * width + scale), np.append(log_rates, log_rates[-1] - 1)
    )


def log_ratio_curve(genuine: Doubles, log_rate: Curve) -> Curve:
    """A logistic density of genuine scores over the impostors' density, held to rise."""
    grid, step = np.linspace(-1, 9, 21, retstep=True)
    below, above = log_rate(grid - step / 2), log_rate(grid + step / 2)
    log_impostor = below + np.log(-np.expm1(above - below) / step)
    scale = max(float(genuine.std()), 1) * np.sqrt(3) / np.pi
    offsets = (grid - genuine.mean()) / scale
    log_genuine = -np.logaddexp(0, offsets) - np.logaddexp(0, -offsets) - np.log(scale)
    return Curve(grid, np.maximum.accumulate(log_genuine - log_impostor))


def _rising(values: Doubles, floor: Doubles) -> Doubles:
    """The values, raised where they would climb more slowly than `floor` does."""
    return np.maximum.accumulate(values - floor) + floor
