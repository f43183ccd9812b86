"""The steps from a score to a rate, for many probes at once. Arrays have a row for each probe."""

import numpy as np

from faceodds_model.calibration import ScoreCalibration
from faceodds_model.vectors import Doubles, Floats, Integers

# No rate is reported as zero, so no caller's limit is met by rounding.
_LOG_RATE_BOUNDS = (-600.0, -1e-9)


def z_scores(calibration: ScoreCalibration, scores: Floats, a: Floats, b: Floats) -> Doubles:
    """Against impostors with the same traits. The templates broadcast to the scores' shape."""
    mean, spread = calibration.traits.moments(a, b)
    return (calibration.z_score(scores) - mean) / spread


def fuse_faces(calibration: ScoreCalibration, z: Doubles, starts: Integers) -> Doubles:
    """One z-score a person, from one a face. Each person's faces begin at their `starts`.

    A soft maximum that averages rather than adds: copies of one photo change nothing, and among
    many different photos a single lucky one is discounted by their number.
    """
    if len(starts) == z.shape[1]:
        return z
    sharpness = calibration.rule.fusion_sharpness
    counts = np.diff(starts, append=z.shape[1])
    best = np.maximum.reduceat(z, starts, axis=1)
    weights = np.exp(sharpness * (z - np.repeat(best, counts, axis=1)))
    shares = np.add.reduceat(weights, starts, axis=1) / counts
    return np.asarray(best + np.log(shares) / sharpness)


def person_scores(calibration: ScoreCalibration, scores: Floats, starts: Integers) -> Doubles:
    """Fused, in the measure's own units. Somebody with one face keeps exactly that face's score."""
    if len(starts) == scores.shape[1]:
        return scores.astype(np.float64)
    curve = calibration.z_score
    fused = curve.inverse(fuse_faces(calibration, curve(scores), starts))
    return np.where(np.diff(starts, append=scores.shape[1]) == 1, scores[:, starts], fused)


def same_person_z(calibration: ScoreCalibration) -> float:
    """Past this a face is plainly one person's again, and tells nothing of strangers."""
    prior = calibration.prior
    return prior.mean + calibration.rule.same_person_lead * prior.spread


def t_norm(calibration: ScoreCalibration, z: Doubles, cohort_z: Doubles) -> Doubles:
    mean, spread = cohort_moments(calibration, cohort_z)
    return np.asarray((z - mean[:, None]) / spread[:, None])


def cohort_moments(calibration: ScoreCalibration, cohort_z: Doubles) -> tuple[Doubles, Doubles]:
    """The mean and spread of each probe's impostors, as the cohort shows them.

    The closest cohort face is left out, since it may be the person sought, and so is any other
    that is plainly the same person under another label.
    """
    rule, prior = calibration.rule, calibration.prior
    others = np.sort(cohort_z, axis=1)[:, :-1]
    impostors = others < same_person_z(calibration)
    others *= impostors
    count, total = impostors.sum(axis=1), others.sum(axis=1)
    mean = (rule.prior_mean_weight * prior.mean + total) / (rule.prior_mean_weight + count)
    squares = np.vecdot(others, others) - total**2 / np.maximum(count, 1)
    freedom = np.maximum(count - 1, 1)
    # The spread less some of its standard errors, since its noise would cost matches.
    spread = np.sqrt(np.abs(squares) / freedom) * (1 - rule.spread_errors / np.sqrt(2 * freedom))
    # A cohort that is unlike the probe, or all alike, must not make a small lead look large.
    return np.maximum(mean, 0), np.maximum(spread, prior.spread)


def comparison_rates(calibration: ScoreCalibration, normalised: Doubles) -> Doubles:
    """The chance that an impostor reaches each normalised score against one person: the FMR."""
    return np.asarray(np.exp(calibration.log_rate(normalised).clip(*_LOG_RATE_BOUNDS)))


def search_rates(rates: Doubles, people: int) -> Doubles:
    """The chance of the same against anyone among so many people: the FPIR."""
    return np.asarray(-np.expm1(max(people, 1) * np.log1p(-rates)))


def probabilities_of(calibration: ScoreCalibration, normalised: Doubles, people: int) -> Doubles:
    """Bayes' rule along the last axis: half the prior is "nobody", and the people share half."""
    log_odds = calibration.log_ratio(normalised) - np.log(max(people, 1))
    top = log_odds.max(axis=-1, keepdims=True, initial=0.0)
    odds = np.exp(log_odds - top)
    return np.asarray(odds / (np.exp(-top) + odds.sum(axis=-1, keepdims=True)))
