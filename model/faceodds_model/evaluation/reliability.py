"""Whether a probability of 0.9 comes true nine times in ten."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.vectors import Flags, Floats

_INNER_EDGES = (0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98)


@dataclass(frozen=True)
class Bin:
    probability: float
    observed: float
    searches: int


def reliability(probabilities: Floats, right: Flags, enrolled: Flags) -> list[Bin]:
    """The enrolled and the strangers are given half the weight each, as `probability` assumes."""
    if enrolled.all() or not enrolled.any():
        return []
    weights = np.where(enrolled, 1 / enrolled.sum(), 1 / (~enrolled).sum())
    places = np.searchsorted(_INNER_EDGES, probabilities)
    return [
        Bin(
            float(np.average(probabilities[inside], weights=weights[inside])),
            float(np.average(right[inside], weights=weights[inside])),
            int(inside.sum()),
        )
        for inside in (places == place for place in np.unique(places))
    ]
