"""Random galleries, enrolled and searched as the service would."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faceodds_model import decision, standing
from faceodds_model.calibration import Doubles
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.vectors import Flags, Integers

# Strangers tried against one gallery. More galleries tell more than more strangers do.
_STRANGERS_PER_GALLERY = 1000


@dataclass(frozen=True, eq=False)
class Gallery:
    """Rows of the faces under test. `own` are other photos of those who tried to enroll."""

    rows: Integers  # accepted faces, a person's together
    starts: Integers  # where each person begins in `rows`
    cohort: Integers  # places in `rows`
    own: Integers
    strangers: Integers

    @property
    def probes(self) -> Integers:
        return np.concatenate([self.own, self.strangers])


@dataclass(frozen=True, eq=False)
class Searches:
    """A gallery's answer to each of its probes. Arrays are (probes, people in the gallery)."""

    scores: Doubles
    standings: Doubles
    is_own: Flags
    usable: Flags  # (probes,)


def enrollable_people(faces: Faces, faces_each: int) -> Integers:
    people, counts = np.unique(faces.people[faces.references], return_counts=True)
    return people[counts >= faces_each]


def draw_galleries(
    faces: Faces, size: int, faces_each: int, count: int, rng: np.random.Generator
) -> Iterator[Gallery]:
    candidates = enrollable_people(faces, faces_each)
    for _ in range(count):
        chosen = np.isin(faces.people, rng.choice(candidates, size, replace=False))
        offered = rng.permutation(np.flatnonzero(chosen & faces.references))
        offered = offered[np.argsort(faces.people[offered], kind="stable")]
        owners = faces.people[offered]
        offered = offered[np.arange(len(offered)) - np.searchsorted(owners, owners) < faces_each]
        rows = offered[faces.enrollable[offered]]
        starts = np.unique(faces.people[rows], return_index=True)[1]
        yield Gallery(
            rows,
            starts,
            cohort=rng.permutation(starts)[: decision.COHORT_SIZE],
            own=np.setdiff1d(np.flatnonzero(chosen & faces.probes), offered),
            strangers=rng.permutation(np.flatnonzero(~chosen & faces.probes))[
                :_STRANGERS_PER_GALLERY
            ],
        )


def search(scored: Scored, gallery: Gallery, *, mirror: bool) -> Searches:
    faces, scale, probes = scored.faces, scored.scale, gallery.probes
    scores = (scored.compared if mirror else scored.searched)[np.ix_(probes, gallery.rows)]
    templates = (faces.mirrored if mirror else faces.plain)[probes]
    deviates = standing.pair_deviates(scale, scores, templates, faces.mirrored[gallery.rows])
    sampled = faces.mirrored[gallery.rows[gallery.cohort]]
    cohort = gallery.cohort[decision.distinct_faces(scored.model, sampled)]
    fused = standing.fuse_faces(deviates, gallery.starts)
    return Searches(
        standing.person_scores(scale, scores, gallery.starts),
        standing.standings_of(fused, deviates[:, cohort], scale.margin),
        faces.people[probes, None] == faces.people[gallery.rows[gallery.starts]],
        faces.usable[probes],
    )
