"""What training learned about each measure's scores, so that a score can be read as a rate."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from faceodds_model.vectors import Floats, Integers

Doubles = NDArray[np.float64]

# A curve's end segments are carried on for this many times their length.
_REACH = 1e6
# Beyond this even one photo would not match itself. Faces that poor are refused for quality.
_HARDEST = 4.0


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines between points, carried on past both ends."""

    x: Doubles
    y: Doubles

    def __post_init__(self) -> None:
        if self.x.ndim != 1 or self.x.shape != self.y.shape or len(self.x) < 2:
            raise ValueError("A calibration curve needs two or more points.")
        if not (np.isfinite([self.x, self.y]).all() and (np.diff(self.x) > 0).all()):
            raise ValueError("A calibration curve's points must be finite and in order.")

    def __call__(self, values: Floats | float) -> Doubles:
        return np.asarray(np.interp(values, *self._extended))

    def inverse(self, values: Floats | float) -> Doubles:
        """For a curve that rises all the way."""
        return np.asarray(np.interp(values, *self._extended[::-1]))

    @cached_property
    def _extended(self) -> tuple[Doubles, Doubles]:
        x, y = (
            np.hstack([a[0] - _REACH * (a[1] - a[0]), a, a[-1] + _REACH * (a[-1] - a[-2])])
            for a in (self.x, self.y)
        )
        return x, y


@dataclass(frozen=True, eq=False)
class Hardness:
    """How much more alike two strangers look, in deviates, when both are as poor as this face.

    Each term is a template's column, and counts from `starts` on, in the direction of its slope.
    """

    columns: Integers
    starts: Doubles
    slopes: Doubles

    def __call__(self, templates: Floats) -> Doubles:
        terms = (templates[:, self.columns] - self.starts) * self.slopes
        return np.minimum(np.maximum(terms, 0) @ np.ones(len(self.slopes)), _HARDEST)


@dataclass(frozen=True)
class Margin:
    """The strangers assumed before any are seen, and how many cohort faces that is worth.

    In training, strangers' deviates have mean 0 and spread 1. What is assumed here is
    higher: that of a hard population, whose faces share a camera, lighting or looks.
    """

    mean: float
    spread: float
    mean_weight: float
    spread_weight: float


@dataclass(frozen=True, eq=False)
class Scale:
    """One measure's way from a score to a rate and a likelihood ratio.

    A *deviate* is a score on the scale where training's strangers are standard normal. A
    *standing* is a deviate set against the strangers that this probe has met in this gallery.
    """

    deviate: Curve  # of a score
    hardness: Hardness
    margin: Margin
    log_rate: Curve  # of a standing: the log chance that one stranger reaches it
    log_ratio: Curve  # of a standing: the log likelihood ratio, same person against different
    measured_rate: float  # lower rates, for one comparison, are extrapolated
    lowest_own_deviate: float  # two good photos of one person seldom score below this

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_with_lists)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        hardness = _with_arrays(stored["hardness"])
        return cls(
            Curve(**_with_arrays(stored["deviate"])),
            Hardness(hardness["columns"].astype(int), hardness["starts"], hardness["slopes"]),
            Margin(**stored["margin"]),
            Curve(**_with_arrays(stored["log_rate"])),
            Curve(**_with_arrays(stored["log_ratio"])),
            float(stored["measured_rate"]),
            float(stored["lowest_own_deviate"]),
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    """A scale for each measure, and another for searches that involve bare embeddings."""

    scales: Mapping[str, Scale]
    bare_scales: Mapping[str, Scale]

    def to_json(self) -> dict[str, Any]:
        return {
            kind: {name: scale.to_json() for name, scale in scales.items()}
            for kind, scales in vars(self).items()
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            {name: Scale.from_json(scale) for name, scale in stored["scales"].items()},
            {name: Scale.from_json(scale) for name, scale in stored["bare_scales"].items()},
        )


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in fields}


def _with_arrays(stored: Mapping[str, Any]) -> dict[str, Doubles]:
    return {name: np.array(values, np.float64) for name, values in stored.items()}
