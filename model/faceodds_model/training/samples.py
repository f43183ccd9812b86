"""Labelled rows to train on."""

from dataclasses import dataclass, replace

import numpy as np

from faceodds_model.vectors import Flags, Floats, Integers


@dataclass(frozen=True, eq=False)
class Samples:
    """`vectors` are an encoder's features or, once projected, templates.

    Rows made from one photo (plain, mirrored, altered) share a number in `photos`, and are never
    paired. `conditions` is 0 for a photo as it was taken, and counts kinds of altered copy from 1.
    """

    vectors: Floats
    people: Integers
    photos: Integers
    conditions: Integers
    mirrored: Flags
    cues: Floats | None

    @classmethod
    def one_per_photo(
        cls, vectors: Floats, people: Integers, cues: Floats | None = None
    ) -> "Samples":
        count = len(vectors)
        return cls(
            vectors, people, np.arange(count), np.zeros(count, int), np.ones(count, bool), cues
        )

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Integers | Flags) -> "Samples":
        return Samples(
            self.vectors[rows],
            self.people[rows],
            self.photos[rows],
            self.conditions[rows],
            self.mirrored[rows],
            None if self.cues is None else self.cues[rows],
        )

    def with_vectors(self, vectors: Floats) -> "Samples":
        return replace(self, vectors=vectors)

    def repeated_people(self) -> Integers:
        """Those with two photos or more: only they show how one person's photos differ."""
        _, firsts = np.unique(self.photos, return_index=True)
        people, counts = np.unique(self.people[firsts], return_counts=True)
        return people[counts > 1]

    def deal(self, shares: Floats, rng: np.random.Generator) -> Integers:
        """Each row's group. People stay whole, and each group has its share of the repeated."""
        people, rows = np.unique(self.people, return_inverse=True)
        repeated = np.isin(people, self.repeated_people())
        groups = np.empty(len(people), int)
        for kind in (repeated, ~repeated):
            count = int(kind.sum())
            places = (rng.permutation(count) + 0.5) / max(count, 1)
            groups[kind] = np.searchsorted(np.cumsum(shares) / shares.sum(), places)
        return groups[rows]


@dataclass(frozen=True, eq=False)
class Population:
    """Faces that share one trait: altered copies of photos, or `real` look-alikes.

    The trait's detector tells the `exemplars` from the `control`. By default those are these
    faces, and ordinary ones. An `unnameable` population is set back even if it seems separable.
    """

    name: str
    samples: Samples
    real: bool = False
    exemplars: Samples | None = None
    control: Samples | None = None
    unnameable: bool = False
