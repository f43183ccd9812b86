"""What can be chosen when training."""

import math
from dataclasses import dataclass

from faceodds_model.errors import ModelError

PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Settings:
    """`ridge` and `liu_p` are chosen on held-out people when they are None.

    preset: "paper" keeps to Mahamud and Hebert's own choices for the projection measures.
    held_out: the share of people kept aside for calibration.
    components: the most principal components kept before discriminant analysis.
    discriminants: the most discriminant features kept after it. By default that is all of them,
        since a network spreads identity over its whole embedding.
    ridge: added to the within-person scatter, as a multiple of its mean eigenvalue.
    directions: how many projections are sampled.
    terms: K, the number of projections or components in each of Mahamud and Hebert's measures.
    """

    preset: str = "default"
    seed: int = 0
    held_out: float = 0.33
    components: int = 400
    discriminants: int = 400
    ridge: float | None = None
    directions: int = 1000
    terms: int = 100
    liu_p: float | None = None

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise ModelError(f"The preset must be {' or '.join(PRESETS)}, not {self.preset!r}.")
        if self.seed < 0:
            raise ModelError("The seed must not be negative.")
        if not 0 < self.held_out < 1:
            raise ModelError("The share of people held out must lie between 0 and 1.")
        for name in ("components", "discriminants", "directions", "terms"):
            if getattr(self, name) < 2:
                raise ModelError(f"The number of {name} must be at least 2.")
        if self.ridge is not None and not 0 <= self.ridge < math.inf:
            raise ModelError("The ridge must be a finite number, zero or more.")
        if self.liu_p is not None and not 0.25 <= self.liu_p <= 8:
            raise ModelError("The p of liu must lie between 0.25 and 8.")
