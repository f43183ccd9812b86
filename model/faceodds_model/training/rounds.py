"""Every photo against every other: the pairs that a calibration is fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from faceodds_model.calibration import Doubles, Hardness, Margin
from faceodds_model.decision import COHORT_SIZE
from faceodds_model.layout import Layout
from faceodds_model.standing import discounted, standings_of
from faceodds_model.training.samples import Samples
from faceodds_model.vectors import Flags, Floats, Integers

MOST_PHOTOS = 2400


@dataclass(frozen=True, eq=False)
class Round:
    """Photos of one condition, each as a probe against each as a reference."""

    probes: Floats
    references: Floats
    different: Flags
    own: Flags
    people: int

    def bare(self, layout: Layout) -> "Round":
        return replace(
            self, probes=layout.bare(self.probes), references=layout.bare(self.references)
        )

    def standings(self, deviates: Doubles, hardness: Hardness, margin: Margin) -> Doubles:
        """Each probe's cohort is its first strangers, as many as every probe has."""
        pairs = discounted(deviates, hardness, self.probes, self.references)
        size = min(COHORT_SIZE, int(self.different.sum(axis=1).min()))
        chosen = self.different & (self.different.cumsum(axis=1, dtype=np.int32) <= size)
        return standings_of(pairs, pairs[chosen].reshape(len(pairs), size), margin)


def round_of(samples: Samples, most: int, rng: np.random.Generator) -> Round:
    """References are mirrored, as enrolled faces are. A probe is either kind, by chance."""
    shuffled = samples.take(rng.permutation(len(samples)))
    probes = shuffled.take(np.unique(shuffled.photos, return_index=True)[1])
    preferred = shuffled.take(np.argsort(~shuffled.mirrored, kind="stable"))
    references = preferred.take(np.unique(preferred.photos, return_index=True)[1])
    rows = _spread_over_people(probes.people, rng)[:most]
    same = probes.people[rows, None] == probes.people[rows]
    own = same & ~np.eye(len(rows), dtype=bool)
    people = len(np.unique(probes.people[rows]))
    return Round(probes.vectors[rows], references.vectors[rows], ~same, own, people)


def _spread_over_people(people: Integers, rng: np.random.Generator) -> Integers:
    """Everybody's first two rows, then their next two, so that a cut loses few people."""
    rows = rng.permutation(len(people))
    names, owners = np.unique(people[rows], return_inverse=True)
    owners = rng.permutation(len(names))[owners]
    order = np.argsort(owners, kind="stable")
    turns = (np.arange(len(rows)) - np.searchsorted(owners[order], owners[order])) // 2
    return rows[order][np.argsort(turns, kind="stable")]
