"""Closed-set identification: how far down the candidates the right person comes."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.evaluation.faces import Scored
from faceodds_model.evaluation.galleries import draw_galleries, enrollable_people
from faceodds_model.evaluation.rates import Share, share_of

_GALLERIES = 5
_DEEPEST_RANK = 50


@dataclass(frozen=True)
class Ranks:
    """`cumulative[k]` is the share of probes whose person is among the first k + 1 (the CMC)."""

    people: int
    first: Share | None
    cumulative: list[float]


def closed_set_ranks(scored: Scored, rng: np.random.Generator) -> Ranks:
    """Everybody enrolls one photo. A probe or enrollment that fails has no rank; a tie loses."""
    faces = scored.faces
    size = len(enrollable_people(faces, 1))
    tried, ranks = [], []
    for gallery in draw_galleries(faces, size, 1, _GALLERIES, rng):
        scores = scored.searched[np.ix_(gallery.own, gallery.rows)]
        is_own = faces.people[gallery.own, None] == faces.people[gallery.rows]
        own_scores = scores.max(axis=1, where=is_own, initial=-np.inf, keepdims=True)
        ranked = is_own.any(axis=1) & faces.found[gallery.own]
        ranks.append(np.where(ranked, (scores >= own_scores).sum(axis=1), np.inf))
        tried.append(gallery.own)
    rank = np.concatenate(ranks)
    depths = range(1, min(size, _DEEPEST_RANK) + 1) if len(rank) else ()
    return Ranks(
        size,
        share_of(rank == 1, 1, faces.people[np.concatenate(tried)]),
        [float(np.mean(rank <= depth)) for depth in depths],
    )
