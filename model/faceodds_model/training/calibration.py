"""Fits each measure's scale on people that the measure was not trained on."""

from collections.abc import Mapping

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from faceodds_model.calibration import Calibration, Curve, Floats, Margin, Scale
from faceodds_model.layout import Layout
from faceodds_model.measures.measure import Measure
from faceodds_model.training.samples import Samples


def fit_calibration(
    measures: Mapping[str, Measure], layout: Layout, held_out: Samples, rng: np.random.Generator
) -> Calibration:
    rows = rng.permutation(np.flatnonzero(held_out.conditions == 0))[:1200]
    faces = held_out.take(rows)
    same = faces.people[:, None] == faces.people
    scales = {}
    for name, measure in measures.items():
        scores = measure.score(faces.vectors, faces.vectors).astype(np.float64)
        scales[name] = _fit_scale(scores[~same])
    return Calibration(scales, {})


def _fit_scale(strangers: Floats) -> Scale:
    reach = max(-ndtri(min(50 / len(strangers), 0.5)), 1.0)
    knots = np.linspace(-reach, reach, 7)
    deviate = Curve(np.quantile(strangers, ndtr(knots)) + 1e-6 * knots, knots)
    standings = np.linspace(-6, 12, 37)
    return Scale(
        deviate,
        Margin(1.5, 2.0, 40.0),
        Curve(standings, log_ndtr(-standings)),
        Curve(np.array([0.0, 5.0]), np.array([-5.0, 11.0])),
        10 / len(strangers),
        0.0,
    )
