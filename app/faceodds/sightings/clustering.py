"""Agglomerative clustering under constraints. docs/how-it-works/grouping.md has the method."""

from collections.abc import Generator, Iterator
from math import log

import numpy as np

from faceodds.index.nearest import NearestVectors, Places, in_steps
from faceodds_model.linkage import Linkage
from faceodds_model.vectors import Doubles, Flags, Integers, Singles

NEIGHBOURS = 6
# Between two clusters that are known to be different people, a face needs odds of this much.
CLEAR_LEAD = log(100)
_LINKS_PER_STEP = 2048

# Two clusters that share a mark are different people. A single face has its few in a tuple, which
# takes a quarter of a set's memory and is no work for the garbage collector.
Marks = tuple[int, ...] | set[int]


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
        # All that were ever found near each other, with a score if they look like one person.
        self._pairs: Places = np.empty((2, 0), np.intp)
        self._scores: Doubles = np.empty(0)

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
        found = []
        for own, others in nearest.pairs(askers, NEIGHBOURS):
            found.append(np.stack([own, others]))
            yield float(own.size and askers.searchsorted(own[-1]) / len(askers))
        changed = askers
        while len(changed):
            yield from self._score_again(changed, found)
            changed, found = (yield from self._join()), []

    def _score_again(self, changed: Places, found: list[Places]) -> Iterator[float]:
        """The pairs of the clusters that have changed, and those that were just found."""
        is_stale = np.isin(self._pairs, changed, kind="table").any(axis=0)
        pairs = self._between_clusters(np.hstack([self._pairs[:, is_stale], *found]))
        scores = np.empty(pairs.shape[1])
        for some in in_steps(np.arange(len(scores)), _LINKS_PER_STEP):
            (a, b), sizes = self.centroids[pairs[:, some]], self._sizes[pairs[:, some]]
            theirs = self._linkage.scores(a, b)
            scores[some] = np.where(
                self._linkage.are_one_person(theirs, a, b, sizes), theirs, np.nan
            )
            yield 1.0
        self._pairs = np.hstack([self._pairs[:, ~is_stale], pairs])
        self._scores = np.hstack([self._scores[~is_stale], scores])

    def _between_clusters(self, pairs: Places) -> Places:
        """Each pair of today's clusters once, the smaller first."""
        first, second = self.leaders[pairs]
        is_open = (first != second) & ~(self._fixed[first] & self._fixed[second])
        count = len(self._sizes)
        codes = np.sort((np.minimum(first, second) * count + np.maximum(first, second))[is_open])
        older, newer = np.divmod(codes[np.diff(codes, prepend=-1) > 0], count)  # np.unique is slow.
        return np.where(self._sizes[newer] <= self._sizes[older], (newer, older), (older, newer))

    def _join(self) -> Generator[float, None, Places]:
        """One round, surest link first. Gives the clusters that have changed.

        A cluster that takes others in does not move, and at most doubles. So nobody joins through
        one ambiguous face: each is judged against a centroid that holds half the result.
        """
        room: dict[int, int] = {}
        moved = []
        for some in in_steps((yield from self._choices()), _LINKS_PER_STEP):
            for mover, target in some.tolist():
                is_free = mover not in room and self._sizes[target] > 0
                if is_free and room.get(target, 1) > 0 and not self._clash(mover, target):
                    room[target] = room.get(target, self._sizes[target]) - self._sizes[mover]
                    self._merge(mover, target)
                    moved.append(mover)
            yield 1.0
        return np.array([*moved, *room], np.intp)

    def _choices(self) -> Generator[float, None, Places]:
        """A row for each cluster that would move, with its target. The surest come first."""
        links = np.flatnonzero(~np.isnan(self._scores))
        pairs, scores = self._pairs[:, links], self._scores[links]
        pairs = np.where(self._fixed[pairs[0]], pairs[::-1], pairs)
        order = np.lexsort((-scores, pairs[0]))
        (movers, targets), ratios = pairs[:, order], self._linkage.log_ratios(scores[order])
        starts = np.flatnonzero(np.diff(movers, prepend=-1, append=-1))
        best, stops = starts[:-1].copy(), starts[1:]
        is_marked = np.zeros(len(self._sizes), bool)
        is_marked[list(self._marks)] = True
        for some in in_steps(np.flatnonzero(is_marked[targets[best]]), _LINKS_PER_STEP):
            for one, start, stop in np.column_stack([some, best[some], stops[some]]).tolist():
                its_own = targets[start:stop].tolist(), ratios[start:stop].tolist()
                place = self._choose(movers.item(start), *its_own)
                best[one] = -1 if place is None else start + place
            yield 1.0
        best = best[best >= 0]
        best = best[np.argsort(-ratios[best], kind="stable")]
        return np.column_stack([movers[best], targets[best]])

    def _choose(self, mover: int, targets: list[int], ratios: list[float]) -> int | None:
        """The place of its first allowed link, unless it is in doubt between different people."""
        best = None
        for place, target in enumerate(targets):
            if best is None:
                best = None if self._clash(mover, target) else place
            elif ratios[best] - ratios[place] >= CLEAR_LEAD:
                break
            elif self._clash(targets[best], target) and not self._clash(mover, target):
                return None
        return best

    def _clash(self, one: int, other: int) -> bool:
        a, b = self._marks.get(one, ()), self._marks.get(other, ())
        return not (a.isdisjoint(b) if isinstance(a, set) else _as_set(b).isdisjoint(a))

    def _merge(self, mover: int, target: int) -> None:
        sizes, centroids = self._sizes, self.centroids
        sizes[target] += sizes[mover]
        centroids[target] += (centroids[mover] - centroids[target]) * (sizes[mover] / sizes[target])
        sizes[mover], self._leaders[mover] = 0, target
        if moved := self._marks.pop(mover, None):
            kept = self._marks[target] = _as_set(self._marks.get(target, ()))
            kept.update(moved)


def _as_set(marks: Marks) -> set[int]:
    return marks if isinstance(marks, set) else set(marks)
