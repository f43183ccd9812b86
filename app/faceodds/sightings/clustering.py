"""Agglomerative clustering under constraints. docs/how-it-works/grouping.md has the method."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import log
from typing import NamedTuple

import numpy as np

from faceodds.index.nearest import NearestVectors, Places, in_steps
from faceodds_model.linkage import Linkage
from faceodds_model.vectors import Doubles, Flags, Integers, Singles

NEIGHBOURS = 6
# Between two clusters that are known to be different people, a face needs odds of this much.
CLEAR_LEAD = log(100)
_LINKS_PER_STEP = 2048


@dataclass(slots=True)
class Marks:
    """Ids of photos, groups and people. A cluster never joins one that holds what it shuns."""

    holds: set[int] = field(default_factory=set)
    shuns: set[int] = field(default_factory=set)

    def clash_with(self, other: "Marks") -> bool:
        return not (self.holds.isdisjoint(other.shuns) and self.shuns.isdisjoint(other.holds))


class Links(NamedTuple):
    movers: Places
    targets: Places
    scores: Doubles


class Clustering:
    """It starts from single faces and from the groups that exist, which are `fixed`.

    A fixed cluster grows, but joins no other. The `late` wait until all the rest have settled.
    """

    def __init__(
        self,
        linkage: Linkage,
        centroids: Singles,
        sizes: Integers,
        fixed: Flags,
        late: Flags,
        marks: dict[int, Marks],
    ) -> None:
        self._linkage = linkage
        self.centroids, self._sizes = centroids, sizes
        self._fixed, self._late, self._marks = fixed, late, marks
        self._leaders = np.arange(len(sizes))
        self._pairs: Places = np.empty((2, 0), np.intp)  # all that were ever found near each other

    @property
    def leaders(self) -> Places:
        """For each starting cluster, the one that has taken it in, or itself."""
        while not np.array_equal(further := self._leaders[self._leaders], self._leaders):
            self._leaders = further
        return self._leaders

    def steps(self) -> Iterator[float]:
        """The share of the work that is done, roughly, after each few milliseconds."""
        done = 0.0
        for newcomers, admitted in ((~self._late, ~self._late), (self._late, True)):
            askers = np.flatnonzero(newcomers & ~self._fixed)
            # Near copies fill each other's lists of neighbours, so whoever has grown asks again.
            while len(askers):
                sizes = self._sizes.copy()
                share = 0.8 * (1 - done) * len(askers) / np.count_nonzero(sizes)
                for part in self._pass(askers, np.flatnonzero((sizes > 0) & admitted)):
                    yield done + share * part
                done += share
                askers = np.flatnonzero(self._sizes > sizes)

    def _pass(self, askers: Places, members: Places) -> Iterator[float]:
        nearest = NearestVectors(self._linkage.vectors(self.centroids), members)
        for _ in nearest.fill():
            yield 0.0
        found = [self._pairs]
        for own, others in nearest.pairs(askers, NEIGHBOURS):
            found.append(np.stack([own, others]))
            yield own.size and askers.searchsorted(own[-1]) / len(askers)
        self._pairs, stirred = np.hstack(found), askers
        while len(stirred):
            self._pairs = self._between_clusters(self._pairs)
            # Their neighbours must choose again too, and with all their own links in view.
            in_view = self._pairs_of(self._pairs_of(stirred).ravel())
            stirred = yield from self._join((yield from self._links_among(in_view)))

    def _between_clusters(self, pairs: Places) -> Places:
        """Each pair of today's clusters once."""
        first, second = self.leaders[pairs]
        is_open = (first != second) & ~(self._fixed[first] & self._fixed[second])
        count = len(self._sizes)
        codes = np.minimum(first, second) * count + np.maximum(first, second)
        return np.stack(np.divmod(np.unique(codes[is_open]), count))

    def _pairs_of(self, clusters: Places) -> Places:
        return self._pairs[:, np.isin(self._pairs, clusters, kind="table").any(axis=0)]

    def _links_among(self, pairs: Places) -> Generator[float, None, Links]:
        """The pairs that are one person by their looks."""
        first, second = pairs
        is_smaller = self._sizes[second] <= self._sizes[first]
        smaller, larger = np.where(is_smaller, (second, first), (first, second))
        scores, kept = np.empty(len(first)), np.empty(len(first), bool)
        for some in in_steps(np.arange(len(first)), _LINKS_PER_STEP):
            both = np.stack([smaller[some], larger[some]])
            a, b = self.centroids[both]
            scores[some] = self._linkage.scores(a, b)
            kept[some] = self._linkage.are_one_person(scores[some], a, b, self._sizes[both])
            yield 1.0
        movers, targets = np.where(self._fixed[smaller], (larger, smaller), (smaller, larger))
        return Links(movers[kept], targets[kept], scores[kept])

    def _join(self, links: Links) -> Generator[float, None, Places]:
        """One round, surest link first. Gives the clusters that must be looked at again.

        A cluster that takes others in does not move, and at most doubles. So nobody joins through
        one ambiguous face: each is judged against a centroid that holds half the result.
        """
        order = np.lexsort((-links.scores, links.movers))
        ratios = self._linkage.log_ratios(links.scores)
        rows = zip(*(one[order].tolist() for one in (*links[:2], ratios)), strict=True)
        choices = []
        for number, (mover, its_own) in enumerate(groupby(rows, lambda row: row[0])):
            if choice := self._choose(mover, (row[1:] for row in its_own)):
                choices.append((mover, *choice))
            if number % _LINKS_PER_STEP == 0:
                yield 1.0
        room: dict[int, int] = {}
        for number, (mover, target, _) in enumerate(sorted(choices, key=lambda one: -one[2])):
            is_free = mover not in room and self._sizes[target] > 0
            if is_free and room.get(target, 1) > 0 and not self._clash(mover, target):
                room[target] = room.get(target, self._sizes[target]) - self._sizes[mover]
                self._merge(mover, target)
            if number % (_LINKS_PER_STEP // 8) == 0:
                yield 1.0
        return np.array([choice[:2] for choice in choices], np.intp).ravel()

    def _choose(self, mover: int, links: Iterable[tuple[int, float]]) -> tuple[int, float] | None:
        """The best of a cluster's links, unless it is in doubt between two different people."""
        allowed = (link for link in links if not self._clash(mover, link[0]))
        best = next(allowed, None)
        if best is None or any(
            best[1] - ratio < CLEAR_LEAD and self._clash(best[0], rival) for rival, ratio in allowed
        ):
            return None
        return best

    def _clash(self, one: int, other: int) -> bool:
        marks = self._marks
        return one in marks and other in marks and marks[one].clash_with(marks[other])

    def _merge(self, mover: int, target: int) -> None:
        sizes, centroids = self._sizes, self.centroids
        sizes[target] += sizes[mover]
        centroids[target] += (centroids[mover] - centroids[target]) * (sizes[mover] / sizes[target])
        sizes[mover], self._leaders[mover] = 0, target
        if moved := self._marks.pop(mover, None):
            kept = self._marks.setdefault(target, moved)
            kept.holds |= moved.holds
            kept.shuns |= moved.shuns
