"""Every photo against every other: the pairs that a calibration is fitted on."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.calibration import ScoreCalibration
from faceodds_model.decision import COHORT_SIZE
from faceodds_model.layout import Layout
from faceodds_model.normalisation import t_norm, z_scores
from faceodds_model.training import curves
from faceodds_model.training.samples import Samples
from faceodds_model.vectors import Doubles, Flags, Floats, Integers

MOST_PHOTOS = 2400
_EVENTS_TO_MEASURE = 3


@dataclass(frozen=True, eq=False)
class Round:
    """Photos of one population, each as a probe against each as a reference."""

    probes: Floats
    references: Floats
    impostor: Flags
    genuine: Flags
    people: int

    @property
    def reach(self) -> float:
        return curves.reach_of(int(self.impostor.sum()), self.people)

    @property
    def measured_rate(self) -> float:
        """The lowest rate that these pairs can show. The matrix holds each of them twice."""
        return min(2 * _EVENTS_TO_MEASURE / int(self.impostor.sum()), 1.0)

    def z_scores(self, calibration: ScoreCalibration, scores: Floats) -> Doubles:
        return z_scores(calibration, scores, self.probes[:, None], self.references)

    def normalised(self, calibration: ScoreCalibration, z: Doubles) -> Doubles:
        """Each probe's cohort is its first impostors, as many as every probe has."""
        size = min(COHORT_SIZE, int(self.impostor.sum(axis=1).min()))
        chosen = self.impostor & (self.impostor.cumsum(axis=1, dtype=np.int32) <= size)
        return t_norm(calibration, z, z[chosen].reshape(len(z), size))


def round_of(templates: Samples, layout: Layout, most: int, rng: np.random.Generator) -> Round:
    """References are mirrored, as enrolled faces are. A probe is either kind, by chance.

    Every other probe loses its cues, so that one calibration serves photos and bare embeddings.
    """
    shuffled = templates.take(rng.permutation(len(templates)))
    either = shuffled.take(np.unique(shuffled.photos, return_index=True)[1])
    preferred = shuffled.take(np.argsort(~shuffled.mirrored, kind="stable"))
    references = preferred.take(np.unique(preferred.photos, return_index=True)[1])
    rows = spread_over_people(either.people, rng)[:most]
    probes, people = either.vectors[rows], either.people[rows]
    probes[::2] = layout.bare(probes[::2])
    same = people[:, None] == people
    genuine = same & ~np.eye(len(rows), dtype=bool)
    return Round(probes, references.vectors[rows], ~same, genuine, len(np.unique(people)))


def spread_over_people(people: Integers, rng: np.random.Generator) -> Integers:
    """Everybody's first two rows, then their next two, so that a cut loses few people."""
    rows = rng.permutation(len(people))
    names, owners = np.unique(people[rows], return_inverse=True)
    owners = rng.permutation(len(names))[owners]
    order = np.argsort(owners, kind="stable")
    turns = (np.arange(len(rows)) - np.searchsorted(owners[order], owners[order])) // 2
    return rows[order][np.argsort(turns, kind="stable")]
