"""One face against one: the trade between errors, and what compare does by default."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.decision import is_match
from faceodds_model.evaluation.faces import Faces, Scored, pair_masks
from faceodds_model.evaluation.rates import Share, fold_accuracies, share_of, thresholds_at
from faceodds_model.normalisation import comparison_rates, t_norm, z_scores
from faceodds_model.vectors import Flags, Floats, Integers

FIXED_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
_DET_POINTS = 60
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class MissesAt:
    false_match_rate: float
    missed: Share | None


@dataclass(frozen=True)
class Tradeoff:
    """The DET curve, and its points at those fixed rates that there are enough pairs to show."""

    false_match_rates: list[float]
    miss_rates: list[float]
    fixed: list[MissesAt]


@dataclass(frozen=True)
class Decisions:
    """Shares of different-person pairs accepted, and of true pairs missed."""

    accepted: Share | None
    missed: Share | None


@dataclass(frozen=True)
class Folds:
    accuracy: float
    standard_error: float
    folds: int
    pairs: int


def tradeoff(scores: Floats, faces: Faces) -> Tradeoff:
    """A true pair that lacks a face is missed; other such pairs earn no credit as rejections."""
    same, different = pair_masks(faces)
    scorable = faces.found[:, None] & faces.found
    strangers = scores[different & scorable]
    if not (len(strangers) and same.any()):
        return Tradeoff([], [], [])
    own = np.where(scorable[same], scores[same], -np.inf)
    people = faces.people[np.nonzero(same)[0]]
    fixed = [rate for rate in FIXED_RATES if rate * len(strangers) >= 1]
    rates = np.geomspace(1 / len(strangers), 1, _DET_POINTS)
    missed = own <= thresholds_at(strangers, [*rates, *fixed])[:, None]
    return Tradeoff(
        rates.tolist(),
        missed[:_DET_POINTS].mean(axis=1).tolist(),
        [
            MissesAt(rate, share_of(events, 1, people))
            for rate, events in zip(fixed, missed[_DET_POINTS:], strict=True)
        ],
    )


def compare_decisions(scored: Scored) -> Decisions:
    """What compare answers for every pair: it has no gallery to adapt to."""
    faces = scored.faces
    same, different = pair_masks(faces)
    accepted = faces.usable[:, None] & faces.usable
    for start in range(0, len(faces), _ROWS_AT_ONCE):
        rows, calibration = slice(start, start + _ROWS_AT_ONCE), scored.calibration
        z = z_scores(calibration, scored.compared[rows], faces.mirrored[rows, None], faces.mirrored)
        accepted[rows] &= is_match(comparison_rates(calibration, t_norm(calibration, z, z[:, :0])))
    return Decisions(
        _share_among(accepted, different, faces.people), _share_among(~accepted, same, faces.people)
    )


def cross_validated(scores: Floats, same: Flags, folds: Integers) -> Folds:
    """LFW's protocol. A pair that lacks a face has a score of NaN."""
    accuracies = fold_accuracies(scores, same, folds)
    error = accuracies.std(ddof=1) / np.sqrt(len(accuracies))
    return Folds(float(accuracies.mean()), float(error), len(accuracies), len(scores))


def _share_among(events: Flags, pairs: Flags, people: Integers) -> Share | None:
    return share_of((events & pairs).sum(axis=1), pairs.sum(axis=1), people)
