"""One person under two labels: pairs within a budget of false ones, and their groups."""

import numpy as np
from numpy.typing import NDArray

from faceodds.defaults import DEFAULT_MEASURE
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.index.neighbours import Pairs
from faceodds_model.decision import default_false_match_rate, is_match, pair_rates
from faceodds_model.model import Model

# So that a page of groups has a bounded size, a larger group is listed in parts.
MOST_PAIRS_IN_GROUP = 100
# A small gallery's share of the budget would be so large that strangers pass.
MAX_RATE_PER_PAIR = 1e-5

PAIR = np.dtype(
    [
        ("rank", np.int64),
        ("face_id", np.int64),
        ("other_face_id", np.int64),
        ("score", np.float64),
        ("false_pairs", np.float64),
        ("people", np.int64, 2),
    ]
)
PairTable = NDArray[np.void]


class PairJudge:
    """Shares the budget equally among all the pairs of faces that the gallery holds."""

    def __init__(self, model: Model, gallery: LiveGallery, max_false_pairs: float) -> None:
        faces = gallery.index.faces + gallery.suspended.faces
        self._model = model
        is_mostly_suspended = gallery.suspended.people > gallery.index.people
        self._cohort = (gallery.suspended if is_mostly_suspended else gallery.index).cohort
        self._comparisons = max(faces * (faces - 1) // 2, 1)
        people = max(gallery.index.people + gallery.suspended.people, 1)
        # What a search would name is always listed, if the budget allows.
        usual = max(MAX_RATE_PER_PAIR, default_false_match_rate(people) / people)
        ceiling = gallery.max_false_match_rate or usual
        self._max_rate = min(max_false_pairs / self._comparisons, ceiling)

    def within_budget(self, pairs: Pairs) -> PairTable:
        faces, others = pairs.faces, pairs.others
        # The cohort costs 500 scores a pair, so a pair must first get halfway there without it.
        for cohort, max_rate in ((None, self._max_rate**0.5), (self._cohort, self._max_rate)):
            if not len(faces):
                return np.zeros(0, PAIR)
            templates = faces.templates, others.templates
            rates = pair_rates(self._model, DEFAULT_MEASURE, *templates, cohort)
            kept = np.flatnonzero(is_match(rates, max_rate))
            faces, others = faces[kept], others[kept]
        table = np.zeros(len(kept), PAIR)
        table["face_id"], table["other_face_id"] = faces.face_ids, others.face_ids
        table["people"] = np.sort(np.column_stack([faces.person_ids, others.person_ids]))
        table["score"] = self._model.measures[DEFAULT_MEASURE].score_pairs(*templates)[kept]
        table["false_pairs"] = rates[kept] * self._comparisons
        return table


def surest_first(pairs: PairTable) -> PairTable:
    return pairs[np.lexsort((pairs["face_id"], -pairs["score"], pairs["false_pairs"]))]


def in_groups(pairs: PairTable) -> PairTable:
    """One pair for each two people, ranked by the surest pair of their group. Takes them sorted."""
    # SciPy is slow to import, and a start should not wait for it.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = pairs[np.sort(np.unique(pairs["people"], axis=0, return_index=True)[1])]
    people, ends = np.unique(pairs["people"].ravel(), return_inverse=True)
    links = coo_array((np.ones(len(pairs)), (ends[::2], ends[1::2])), (len(people), len(people)))
    groups = connected_components(links, directed=False)[1][ends[::2]]
    surest = np.unique(groups, return_index=True)[1][groups]
    order = np.argsort(surest, kind="stable")
    pairs, surest = pairs[order], surest[order]
    place_in_group = np.arange(len(pairs)) - surest.searchsorted(surest)
    pairs["rank"] = np.cumsum(place_in_group % MOST_PAIRS_IN_GROUP == 0)
    return pairs
