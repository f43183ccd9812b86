"""Every protocol, for one measure on one set of faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.galleries import enrollable_people
from faceodds_model.evaluation.open_set import OpenSet, identify_decisions, verify_decisions
from faceodds_model.evaluation.pairs import Decisions, Tradeoff, compare_decisions, tradeoff
from faceodds_model.evaluation.ranks import Ranks, closed_set_ranks

GALLERY_SIZES = (3, 20, 100, 2500)
# The rest stay outside, as strangers.
_MOST_ENROLLED = 0.9
_LARGEST_VERIFIED_GALLERY = 100


@dataclass(frozen=True)
class Evaluation:
    """`verify` is by the size of the gallery that the claimed person is in."""

    measure: str
    tradeoff: Tradeoff
    ranks: Ranks
    compare: Decisions
    verify: dict[int, Decisions]
    identify: list[OpenSet]

    @property
    def pair_calls(self) -> dict[str, Decisions]:
        verified = {f"verify, {size} people": one for size, one in self.verify.items()}
        return {"compare": self.compare, **verified}


def gallery_sizes(faces: Faces, faces_each: int) -> list[int]:
    """The usual sizes, as far as there are people for them."""
    people = len(enrollable_people(faces, faces_each))
    fitting = [size for size in GALLERY_SIZES if size <= _MOST_ENROLLED * people]
    return fitting or [1] * min(people, 1)


def evaluate(scored: Scored, sizes: Sequence[int], faces_each: int, seed: int) -> Evaluation:
    """The same seed draws the same galleries, whatever the measure."""
    rng = np.random.default_rng(seed)
    return Evaluation(
        scored.measure,
        tradeoff(scored.compared, scored.faces),
        closed_set_ranks(scored, rng),
        compare_decisions(scored),
        {n: verify_decisions(scored, n, rng) for n in sizes if n <= _LARGEST_VERIFIED_GALLERY},
        [identify_decisions(scored, size, faces_each, rng) for size in sizes],
    )
