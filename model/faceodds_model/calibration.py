"""What training learned about each measure's scores, so that a score can be read as a rate."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines between points, carried on past both ends."""

    x: Floats
    y: Floats

    def __post_init__(self) -> None:
        if self.x.ndim != 1 or self.x.shape != self.y.shape or len(self.x) < 2:
            raise ValueError("A calibration curve needs two or more points.")
        if not (np.isfinite([self.x, self.y]).all() and (np.diff(self.x) > 0).all()):
            raise ValueError("A calibration curve's points must be finite and in order.")

    def __call__(self, values: ArrayLike) -> Floats:
        return _follow(np.asarray(values, np.float64), self.x, self.y)

    def inverse(self, values: Floats) -> Floats:
        """For a curve that rises all the way."""
        return _follow(values, self.y, self.x)

    def to_json(self) -> dict[str, list[float]]:
        return {"x": self.x.tolist(), "y": self.y.tolist()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(np.array(stored["x"], np.float64), np.array(stored["y"], np.float64))


def _follow(values: Floats, x: Floats, y: Floats) -> Floats:
    below = np.minimum(values - x[0], 0) * ((y[1] - y[0]) / (x[1] - x[0]))
    above = np.maximum(values - x[-1], 0) * ((y[-1] - y[-2]) / (x[-1] - x[-2]))
    return np.asarray(np.interp(values, x, y) + below + above)


@dataclass(frozen=True)
class Margin:
    """The strangers assumed before any are seen, and how many cohort faces that is worth.

    In training, strangers' deviates have mean 0 and spread 1. The mean assumed here is higher:
    that of a hard population, whose faces share a camera, lighting or pose.
    """

    mean: float
    mean_weight: float
    spread_weight: float

    def __post_init__(self) -> None:
        weights = np.array([self.mean_weight, self.spread_weight])
        if not (np.isfinite([self.mean, *weights]).all() and (weights > 0).all()):
            raise ValueError("A calibration margin must be finite, with positive weights.")


@dataclass(frozen=True, eq=False)
class Scale:
    """One measure's way from a score to a rate and a likelihood ratio.

    A *deviate* is a score on the scale where training's strangers are standard normal. A
    *standing* is a deviate set against the strangers that this probe has met in this gallery.
    """

    deviate: Curve  # of a score
    margin: Margin
    log_rate: Curve  # of a standing: the log chance that one stranger reaches it
    log_ratio: Curve  # of a standing: the log likelihood ratio, same person against different
    measured_rate: float  # lower rates, for one comparison, are extrapolated
    lowest_own_deviate: float  # two photos of one person almost never score below this

    def to_json(self) -> dict[str, Any]:
        return {
            "deviate": self.deviate.to_json(),
            "margin": asdict(self.margin),
            "log_rate": self.log_rate.to_json(),
            "log_ratio": self.log_ratio.to_json(),
            "measured_rate": self.measured_rate,
            "lowest_own_deviate": self.lowest_own_deviate,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            Curve.from_json(stored["deviate"]),
            Margin(**stored["margin"]),
            Curve.from_json(stored["log_rate"]),
            Curve.from_json(stored["log_ratio"]),
            float(stored["measured_rate"]),
            float(stored["lowest_own_deviate"]),
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    """A scale for each measure, and another for bare embeddings where they score differently."""

    scales: Mapping[str, Scale]
    bare_scales: Mapping[str, Scale]

    def scale(self, measure: str, *, bare: bool) -> Scale:
        if bare and measure in self.bare_scales:
            return self.bare_scales[measure]
        return self.scales[measure]

    def to_json(self) -> dict[str, Any]:
        return {
            "scales": {name: scale.to_json() for name, scale in self.scales.items()},
            "bare_scales": {name: scale.to_json() for name, scale in self.bare_scales.items()},
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            {name: Scale.from_json(scale) for name, scale in stored["scales"].items()},
            {name: Scale.from_json(scale) for name, scale in stored["bare_scales"].items()},
        )
