"""Whether a model keeps its promised rates on some faces, and widening them until it does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np

from faceodds_model.calibration import Curve
from faceodds_model.decision import RATE_PER_PERSON
from faceodds_model.errors import ModelError
from faceodds_model.evaluation.faces import Faces, Scored, pair_masks
from faceodds_model.evaluation.open_set import OpenSet, identify_decisions
from faceodds_model.evaluation.pairs import Decisions, compare_decisions
from faceodds_model.evaluation.rates import Share
from faceodds_model.model import Model
from faceodds_model.normalisation import z_scores
from faceodds_model.training.rounds import spread_over_people
from faceodds_model.traits import TraitTerms
from faceodds_model.vectors import Doubles

# A rate that is exactly right is measured too high half of the time.
TOLERANCE = 2.0
# Strangers who need more than the last are no look-alikes, but one person under two labels.
_WIDENINGS = (1.0, 1.05, 1.1, 1.15, 1.2, 1.3)
_LARGEST_GALLERY = 100
_MOST_FACES = 1500


@dataclass(frozen=True)
class Breach:
    call: str
    promised: float
    observed: Share


class BrokenPromiseError(ModelError):
    """`closest` are the numbers of the two different people who look most alike."""

    def __init__(self, measure: str, breach: Breach, closest: tuple[int, int]) -> None:
        super().__init__(f"{measure} breaks its promised rate in {breach.call}.")
        self.measure, self.breach, self.closest = measure, breach, closest


def breaches(searches: Iterable[OpenSet], pairs: Mapping[str, Decisions]) -> list[Breach]:
    """`pairs` holds the decisions of compare and verify, by the call's name."""
    rates = [
        (f"identify among {one.people:,}", one.max_false_match_rate, one.strangers_named)
        for one in searches
    ] + [(call, RATE_PER_PERSON, one.accepted) for call, one in pairs.items()]
    return [
        Breach(call, promised, seen)
        for call, promised, seen in rates
        if seen and seen.value > TOLERANCE * promised
    ]


def can_show_promise(people: int) -> bool:
    """Whether so many make enough pairs for one false match at the default rate."""
    return people * (people - 1) / 2 * RATE_PER_PERSON >= 1


def checked_gallery_size(faces: Faces) -> int:
    return min(len(np.unique(faces.people)) // 2, _LARGEST_GALLERY)


def widenings_needed(model: Model, faces: Faces, seed: int) -> dict[str, float]:
    """For each measure, by what factor its impostors' tail must be widened to cover these."""
    faces = faces.take(faces.usable)
    faces = faces.take(spread_over_people(faces.people, np.random.default_rng(seed))[:_MOST_FACES])
    return {name: _widening(Scored(model, name, faces), seed) for name in model.measures}


def widened(model: Model, factors: Mapping[str, float]) -> Model:
    calibration = {
        name: replace(one, log_rate=Curve(one.log_rate.x * factors.get(name, 1), one.log_rate.y))
        for name, one in model.calibration.items()
    }
    return replace(model, calibration=calibration)


def with_heavier_traits(
    model: Model, weights: Mapping[str, float], starts: Mapping[str, float] = MappingProxyType({})
) -> Model:
    """By each trait's name, factors on what it counts against a match, and on where it starts."""

    def by_column(factors: Mapping[str, float]) -> Doubles:
        found = np.ones(model.layout.width)
        found[[model.layout.trait_columns[trait] for trait in factors]] = list(factors.values())
        return found

    def heavier(terms: TraitTerms) -> TraitTerms:
        weight, start = by_column(weights)[terms.columns], by_column(starts)[terms.columns]
        means, variances = terms.means * weight, terms.variances * weight
        return replace(terms, starts=terms.starts * start, means=means, variances=variances)

    calibration = {
        name: replace(one, traits=heavier(one.traits)) for name, one in model.calibration.items()
    }
    return replace(model, calibration=calibration)


def _widening(scored: Scored, seed: int) -> float:
    size = checked_gallery_size(scored.faces)
    for factor in _WIDENINGS:
        trial = scored.recalibrated(widened(scored.model, {scored.measure: factor}))
        searches = identify_decisions(trial, size, 1, np.random.default_rng(seed))
        if not (found := breaches([searches], {"compare": compare_decisions(trial)})):
            return factor
    raise BrokenPromiseError(scored.measure, found[0], _closest_strangers(scored))


def _closest_strangers(scored: Scored) -> tuple[int, int]:
    faces = scored.faces
    z = z_scores(scored.calibration, scored.compared, faces.mirrored[:, None], faces.mirrored)
    first, second = divmod(int(np.where(pair_masks(faces)[1], z, -np.inf).argmax()), len(faces))
    low, high = sorted(faces.people[[first, second]].tolist())
    return low, high
