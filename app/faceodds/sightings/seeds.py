"""What a grouping starts from: a cluster for each existing group and each ungrouped sighting."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np

from faceodds.index.nearest import Places, in_steps
from faceodds.index.rows import Ids
from faceodds.sightings.clustering import Clustering, Marks
from faceodds.store.sighting_faces import Placed
from faceodds_model.linkage import Linkage
from faceodds_model.vectors import Flags, Floats

_PAIRS_PER_STEP = 2048


class Seeds:
    """`add` every sighting, in the order of their ids, and then run `finish` out."""

    def __init__(self, linkage: Linkage, capacity: int) -> None:
        self._linkage = linkage
        # Pages that are never written cost no memory.
        self._sums = np.zeros((capacity, linkage.centroid_width), np.float32)
        self._row_ids, self._people, self._sizes = np.zeros((3, capacity), np.int64)
        self._is_late = np.zeros(capacity, bool)
        self._group_rows: dict[int, int] = {}
        self._count = 0
        self._sightings = [np.empty((3, 0), np.int64)]  # their ids, photos and clusters
        self._marks: dict[int, Marks] = {}

    @property
    def row_ids(self) -> Ids:
        """Of each cluster's group, or of its one sighting."""
        return self._row_ids[: self._count]

    @property
    def is_named(self) -> Flags:
        return self._people[: self._count] > 0

    @property
    def is_group(self) -> Flags:
        flags = np.zeros(self._count, bool)
        flags[list(self._group_rows.values())] = True
        return flags

    def add(self, placed: Placed, templates: Floats) -> None:
        rows = np.array([self._row_for(group) for group in placed.group_ids.tolist()], np.intp)
        self._row_ids[rows] = np.where(placed.group_ids, placed.group_ids, placed.ids)
        self._people[rows] = placed.person_ids
        self._sightings.append(np.stack([placed.ids, placed.photo_ids, rows]))
        draws_others = ~(placed.recognised & (placed.person_ids > 0))
        centroids = self._linkage.centroids_of(templates[draws_others])
        np.add.at(self._sums, rows[draws_others], centroids)
        np.add.at(self._sizes, rows[draws_others], 1)

    def finish(self, shunned: Mapping[int, set[int]]) -> Iterator[None]:
        """`shunned` has the groups and people that each sighting was said not to be."""
        ids, photos, rows = np.hstack(self._sightings)
        self._sightings.clear()
        for some in in_steps(np.flatnonzero(self._sizes > 1), _PAIRS_PER_STEP):
            self._sums[some] /= self._sizes[some, None]
        order = np.argsort(photos, kind="stable")
        yield from self._keep_photos_apart(photos[order], rows[order])
        by_cluster: dict[int, set[int]] = defaultdict(set)
        for place in np.flatnonzero(np.isin(ids, list(shunned))):
            by_cluster[rows.item(place)].update(shunned[ids[place]])
        self._keep_rejected_apart(by_cluster)

    def clustering(self) -> Clustering:
        used = slice(self._count)
        starts = self._sums[used], self._sizes[used], self.is_group, self._is_late[used]
        return Clustering(self._linkage, *starts, self._marks)

    def _row_for(self, group_id: int) -> int:
        row = self._group_rows.setdefault(group_id, self._count) if group_id else self._count
        self._count = max(self._count, row + 1)
        return row

    def _mark(self, row: int, mark: int) -> None:
        marks = self._marks.setdefault(row, () if self._sizes[row] == 1 else set())
        if isinstance(marks, set):
            marks.add(mark)
        else:
            self._marks[row] = (*marks, mark)

    def _keep_rejected_apart(self, shunned: Mapping[int, set[int]]) -> None:
        """`shunned` goes by cluster. Each rejection is a mark of its own, which no photo has."""
        rows_of = defaultdict(list, {group: [row] for group, row in self._group_rows.items()})
        for row in np.flatnonzero(self.is_named).tolist():
            rows_of[self._people.item(row)].append(row)
        marks = count(-1, -1)
        for row, others in shunned.items():
            # The user may since have given it that very name.
            own = {row, *rows_of.get(self._people.item(row), ())}
            for other in {one for other_id in others for one in rows_of[other_id]} - own:
                mark = next(marks)
                self._mark(row, mark)
                self._mark(other, mark)

    def _keep_photos_apart(self, photos: Ids, rows: Places) -> Iterator[None]:
        """The photos are sorted.

        Two faces of one photo that match, as a person and a poster of them do, are late. Early on,
        each could draw half of that person's faces, and the two halves could never join.
        """
        firsts = np.flatnonzero(photos[1:] == photos[:-1])
        for some in in_steps(np.union1d(firsts, firsts + 1), _PAIRS_PER_STEP):
            for photo, row in zip(photos[some].tolist(), rows[some].tolist(), strict=True):
                self._mark(row, photo)
            yield
        is_single, gap = ~self.is_group, 1
        while len(firsts):
            for some in in_steps(firsts, _PAIRS_PER_STEP):
                pairs = rows[np.stack([some, some + gap])]
                pairs = pairs[:, is_single[pairs].all(axis=0)]
                a, b = self._sums[pairs]
                self._is_late[pairs[:, self._linkage.could_be_one(a, b)]] = True
                yield
            gap += 1
            firsts = firsts[firsts + gap < len(photos)]
            firsts = firsts[photos[firsts] == photos[firsts + gap]]
