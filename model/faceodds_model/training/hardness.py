"""Learns which signs of a poor photo make two strangers look alike, and by how much."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from faceodds_model.calibration import Doubles, Hardness
from faceodds_model.layout import TRAIT_NAMES, Layout
from faceodds_model.vectors import Floats

# A face is poorer the lower these are. Other cues may not vary in training, so are not trusted.
_SIGNS = ("length", "sharpness", "brightness", "log_size")
# This share of the photos as taken is ordinary, by each sign and by yaw, and is not discounted.
_ORDINARY = 0.9
# A poor face's excess is seen against partners that are mostly less poor, so it is understated.
_ALLOWANCE = 1.4
# Training sets hold hardly any profiles, so this is set: deviates per standard deviation of yaw.
_YAW_SLOPE = 0.25
_RIDGE = 3.0


def fit_hardness(
    layout: Layout, templates: Sequence[Floats], excess: Sequence[Doubles], *, bare: bool
) -> Hardness:
    """Both hold an array for each condition, the photos as taken first.

    `excess` is how much higher than usual each face scored with strangers of its own condition.
    For `bare` embeddings only the traits are fitted. Yaw still counts where a face has it, so that
    one embedding in a gallery of photos takes nothing from its safety.
    """
    places = {name: layout.coordinates + at for at, name in enumerate(TRAIT_NAMES)}
    if layout.has_cues(templates[0]).all():
        places |= {name: layout.flag + 1 + at for at, name in enumerate(layout.cue_names)}
    columns = np.array(
        [places[name] for name in _SIGNS if name in (TRAIT_NAMES if bare else places)]
    )
    starts = np.quantile(templates[0][:, columns], 1 - _ORDINARY, axis=0).astype(np.float64)
    shortfalls = np.maximum(starts - np.concatenate(templates)[:, columns], 0)
    weights, _ = nnls(
        np.vstack([shortfalls, _RIDGE * np.eye(len(columns))]),
        _ALLOWANCE * np.concatenate([*excess, np.zeros(len(columns))]),
    )
    if "yaw" not in places:
        return Hardness(columns, starts, -weights)
    turned = np.quantile(templates[0][:, places["yaw"]], _ORDINARY)
    return Hardness(
        np.append(columns, places["yaw"]),
        np.append(starts, turned),
        np.append(-weights, _YAW_SLOPE),
    )
