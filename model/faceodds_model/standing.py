"""How far a probe's likeness to a person stands out from its likeness to strangers."""

import numpy as np
from numpy.typing import NDArray

from faceodds_model.calibration import Floats, Margin

# A cohort face that would match with no help from the cohort may be the probe's own person.
OWN_FACE_STANDING = 3.7
# Near the deviate at which matches begin, so that fusing averages the faces' likelihood ratios.
FUSION_SHARPNESS = 3.0


def stranger_level(cohort_deviates: Floats, margin: Margin) -> tuple[Floats, Floats]:
    """The mean and spread of strangers' deviates for each probe, from (probes, cohort) deviates.

    The closest cohort face is left out, since it may be the person sought, and so is any other
    that is plainly the same person under another label.
    """
    others = np.sort(cohort_deviates, axis=1)[:, :-1]
    strangers = others < margin.mean + OWN_FACE_STANDING
    count = strangers.sum(axis=1)
    total = (others * strangers).sum(axis=1)
    mean = (margin.mean_weight * margin.mean + total) / (margin.mean_weight + count)
    seen_mean = total / np.maximum(count, 1)
    squares = (np.square(others - seen_mean[:, None]) * strangers).sum(axis=1)
    freedom = np.maximum(count - 1, 0)
    return mean, np.sqrt((margin.spread_weight + squares) / (margin.spread_weight + freedom))


def fuse_faces(deviates: Floats, starts: NDArray[np.intp]) -> Floats:
    """One deviate a person, from (probes, faces) deviates whose people begin at `starts`.

    A soft maximum that averages rather than adds: copies of one photo change nothing, and among
    many different photos a single lucky one is discounted by their number.
    """
    counts = np.diff(starts, append=deviates.shape[1])
    best = np.maximum.reduceat(deviates, starts, axis=1)
    weights = np.exp(FUSION_SHARPNESS * (deviates - np.repeat(best, counts, axis=1)))
    shares = np.add.reduceat(weights, starts, axis=1) / counts
    return np.asarray(best + np.log(shares) / FUSION_SHARPNESS)
