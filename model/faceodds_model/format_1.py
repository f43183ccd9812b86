"""Reads the calibration of a model of format 1, which knew of poor photos but of no other trait."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from faceodds_model.calibration import Curve, DecisionRule, ImpostorPrior, ScoreCalibration
from faceodds_model.traits import TraitTerms

# Format 1's offset grew with a face's strength, and a term's grows with its square. The two are
# made equal at this strength, so that poorer faces are treated with more caution than they were.
_TYPICAL_STRENGTH = 1.0
_VARIANCE_PER_OFFSET = 0.4
# What it gave a face against itself. The offsets now have no cap, so that must be higher.
_NEAR_COPY_Z = 10.0


def read_calibration(stored: Mapping[str, Any]) -> tuple[ScoreCalibration, ...]:
    """It had one scale for photos and one for bare embeddings. The more cautious parts are kept."""
    return tuple(
        _merged(name, cued, stored["bare_scales"][name]) for name, cued in stored["scales"].items()
    )


def _merged(measure: str, cued: Mapping[str, Any], bare: Mapping[str, Any]) -> ScoreCalibration:
    z_scores = [_curve(scale["deviate"]) for scale in (cued, bare)]
    z_scores = [Curve(one.x, np.where(one.y == _NEAR_COPY_Z, 2 * one.y, one.y)) for one in z_scores]
    scores = np.union1d(*(curve.x for curve in z_scores))
    return ScoreCalibration(
        measure,
        DecisionRule(),
        Curve(scores, np.minimum(*(curve(scores) for curve in z_scores))),
        _terms(cued["hardness"], bare["hardness"]),
        ImpostorPrior(cued["margin"]["mean"], max(one["margin"]["spread"] for one in (cued, bare))),
        _curve(cued["log_rate"]),
        _curve(cued["log_ratio"]),
        measured_rate=cued["measured_rate"],
        lowest_genuine=cued["lowest_own_deviate"],
    )


def _terms(*hardness: Mapping[str, Any]) -> TraitTerms:
    rows = (zip(one["slopes"], one["columns"], one["starts"], strict=True) for one in hardness)
    by_steepness = sorted((row for some in rows for row in some), key=lambda row: abs(row[0]))
    steepest = {column: (slope, column, start) for slope, column, start in by_steepness if slope}
    slopes, columns, starts = np.array(list(steepest.values())).reshape(-1, 3).T
    signs = np.sign(slopes)
    means, starts = np.abs(slopes) / _TYPICAL_STRENGTH, np.maximum(signs * starts, 0)
    return TraitTerms(columns.astype(int), signs, starts, means, _VARIANCE_PER_OFFSET * means)


def _curve(stored: Mapping[str, Any]) -> Curve:
    return Curve(np.array(stored["x"], float), np.array(stored["y"], float))
