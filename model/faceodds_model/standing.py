"""The steps from a score to a rate, for many probes at once. Arrays have a row for each probe."""

import numpy as np

from faceodds_model.calibration import Doubles, Hardness, Margin, Scale
from faceodds_model.vectors import Floats, Integers

# A cohort face that would match with no help from the cohort may be the probe's own person.
_OWN_FACE_STANDING = 3.7
# A cohort that is unlike the probe, or all alike, must not make a small lead look large.
_LEAST_MEAN, _LEAST_SPREAD = -0.25, 0.9
# How a pair's hardness widens the spread of its strangers, as seen on blurred copies.
_WIDENING, _WIDEST = 0.4, 1.2
# Near the deviate at which matches begin, so that fusing averages the faces' likelihood ratios.
_FUSION_SHARPNESS = 3.0
# No rate is reported as zero, so no caller's limit is met by rounding.
_LOG_RATE_BOUNDS = (-600.0, -1e-9)


def less_shared(deviates: Doubles, shared: Doubles) -> Doubles:
    """Two poor strangers score higher than two good ones, and vary more. This undoes both."""
    return (deviates - shared) / np.minimum(1 + _WIDENING * shared, _WIDEST)


def discounted(
    deviates: Doubles, hardness: Hardness, probes: Floats, references: Floats
) -> Doubles:
    """What two faces share by being poor is the geometric mean of their hardness."""
    return less_shared(deviates, np.sqrt(hardness(probes))[:, None] * np.sqrt(hardness(references)))


def pair_deviates(scale: Scale, scores: Floats, probes: Floats, references: Floats) -> Doubles:
    return discounted(scale.deviate(scores), scale.hardness, probes, references)


def fuse_faces(deviates: Doubles, starts: Integers) -> Doubles:
    """One deviate a person, from one a face. Each person's faces begin at their `starts`.

    A soft maximum that averages rather than adds: copies of one photo change nothing, and among
    many different photos a single lucky one is discounted by their number.
    """
    if len(starts) == deviates.shape[1]:
        return deviates
    counts = np.diff(starts, append=deviates.shape[1])
    best = np.maximum.reduceat(deviates, starts, axis=1)
    weights = np.exp(_FUSION_SHARPNESS * (deviates - np.repeat(best, counts, axis=1)))
    shares = np.add.reduceat(weights, starts, axis=1) / counts
    return np.asarray(best + np.log(shares) / _FUSION_SHARPNESS)


def person_scores(scale: Scale, scores: Floats, starts: Integers) -> Doubles:
    """Fused, in the measure's own units. Somebody with one face keeps exactly that face's score."""
    if len(starts) == scores.shape[1]:
        return scores.astype(np.float64)
    fused = scale.deviate.inverse(fuse_faces(scale.deviate(scores), starts))
    return np.where(np.diff(starts, append=scores.shape[1]) == 1, scores[:, starts], fused)


def standings_of(deviates: Doubles, cohort_deviates: Doubles, margin: Margin) -> Doubles:
    """Deviates against the mean and spread of each probe's strangers, as the cohort shows them.

    The closest cohort face is left out, since it may be the person sought, and so is any other
    that is plainly the same person under another label.
    """
    others = np.sort(cohort_deviates, axis=1)[:, :-1]
    strangers = others < margin.mean + _OWN_FACE_STANDING * margin.spread
    others *= strangers
    count, total = strangers.sum(axis=1), others.sum(axis=1)
    mean = (margin.mean_weight * margin.mean + total) / (margin.mean_weight + count)
    freedom = np.maximum(count - 1, 1)
    squares = np.maximum(np.vecdot(others, others) - total**2 / np.maximum(count, 1), 0)
    assumed = margin.spread_weight * margin.spread**2
    shrunk = np.sqrt((assumed + squares) / (margin.spread_weight + freedom))
    # A spread that is wide by over two standard errors is believed, whatever training saw.
    evident = np.sqrt(squares / freedom) * (1 - 2 * np.sqrt(0.5 / freedom))
    spread = np.maximum(np.maximum(shrunk, evident), _LEAST_SPREAD)
    return np.asarray((deviates - np.maximum(mean, _LEAST_MEAN)[:, None]) / spread[:, None])


def comparison_rates(scale: Scale, standings: Doubles) -> Doubles:
    """The chance that a stranger reaches each standing against one person."""
    return np.asarray(np.exp(scale.log_rate(standings).clip(*_LOG_RATE_BOUNDS)))


def search_rates(rates: Doubles, people: int) -> Doubles:
    """The chance of the same against anyone among so many people."""
    return np.asarray(-np.expm1(max(people, 1) * np.log1p(-rates)))


def probabilities_of(scale: Scale, standings: Doubles, people: int) -> Doubles:
    """Bayes' rule along the last axis: half the prior is "nobody", and the people share half."""
    log_odds = scale.log_ratio(standings) - np.log(max(people, 1))
    top = log_odds.max(axis=-1, keepdims=True, initial=0.0)
    odds = np.exp(log_odds - top)
    return np.asarray(odds / (np.exp(-top) + odds.sum(axis=-1, keepdims=True)))
