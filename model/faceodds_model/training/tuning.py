"""Choices made on people that the projector has not seen: the ridge, and the p of `liu`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from faceodds_model.layout import Layout
from faceodds_model.measures.geometric import Liu
from faceodds_model.training.pairs import Pairs, choose_pairs, confusion, gather
from faceodds_model.training.projection import ProjectorFit
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from faceodds_model.vectors import Floats, unit

RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
# In order of preference, where they do equally well.
LIU_POWERS = (2.0, 1.0, 3.0, 0.5)
_FOLDS = 3
# A difference in `confusion` of 2% in false matches, which is within its noise.
_AS_GOOD = 0.02
_PAIRS_PER_FOLD = 15_000


@dataclass(frozen=True, eq=False)
class _Fold:
    fit: ProjectorFit
    unseen: Samples


class CrossValidation:
    """Each third of the people is projected by a projector fitted on the other two thirds.

    A projector flatters the people it was fitted on, so anything learned from their pairs would
    be overconfident.
    """

    def __init__(
        self,
        samples: Samples,
        spaces: Mapping[str, slice],
        cue_names: tuple[str, ...],
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self._rng = rng
        folds = samples.deal(np.ones(_FOLDS), rng)
        self._folds = [
            _Fold(
                ProjectorFit(samples.take(folds != fold), spaces, cue_names, settings, rng),
                samples.take(folds == fold),
            )
            for fold in range(_FOLDS)
        ]

    def best_ridge(self) -> float:
        totals = np.zeros(len(RIDGES))
        for fold in self._folds:
            placings = fold.fit.discriminants(fold.unseen.vectors, RIDGES)
            first, second, labels = choose_pairs(
                fold.unseen, _PAIRS_PER_FOLD, self._rng, likeness=placings[len(RIDGES) // 2]
            )
            for index, placed in enumerate(placings):
                directions = unit(placed.astype(np.float32))
                totals[index] += confusion(np.vecdot(directions[first], directions[second]), labels)
        # Where the data cannot tell, the heavier ridge assumes less.
        return RIDGES[np.flatnonzero(totals <= totals.min() + _FOLDS * _AS_GOOD)[-1]]

    def pairs(self, ridge: float, layout: Layout) -> Pairs:
        """Pairs of unseen people's templates in the final layout, with the hardest impostors."""
        parts = []
        for fold in self._folds:
            projector = fold.fit.projector(ridge)
            own = projector.project(fold.unseen.vectors, fold.unseen.cues)
            templates = _laid_out(own, projector.layout, layout)
            likeness = templates[:, : layout.discriminants]
            chosen = choose_pairs(fold.unseen, _PAIRS_PER_FOLD, self._rng, likeness=likeness)
            parts.append((templates, chosen))
        return gather(parts)


def best_liu_p(pairs: Pairs, width: int) -> float:
    def error(p: float) -> float:
        scores = Liu("liu", width, None, p).score_pairs(pairs.first, pairs.second)
        return round(confusion(scores, pairs.labels), 9)

    return min(LIU_POWERS, key=error)


def _laid_out(templates: Floats, own: Layout, wanted: Layout) -> Floats:
    """A fold with few photos spans fewer directions than the whole set; the rest are zero."""
    padded = np.zeros((len(templates), wanted.width), np.float32)
    moves = [(own.spaces.get(name, slice(0)), target) for name, target in wanted.spaces.items()]
    for source, target in [(slice(own.discriminants), slice(0, wanted.discriminants)), *moves]:
        block = templates[:, source][:, : target.stop - target.start]
        padded[:, target.start : target.start + block.shape[1]] = block
    padded[:, wanted.coordinates :] = templates[:, own.coordinates :]
    return padded
