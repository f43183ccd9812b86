"""Random galleries, enrolled and searched as the service would."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from faceodds_model import decision, normalisation
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.vectors import Doubles, Flags, Integers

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
    normalised: Doubles
    is_own: Flags
    usable: Flags  # (probes,)


def enrollable_people(faces: Faces, faces_each: int) -> Integers:
    people, counts = np.unique(faces.people[faces.references], return_counts=True)
    return people[counts >= faces_each]


def draw_galleries(
    faces: Faces,
    size: int,
    faces_each: int,
    count: int,
    rng: np.random.Generator,
    minority: int = 0,
) -> Iterator[Gallery]:
    """With a `minority`, just so many of the people are among those who have probes."""
    candidates = enrollable_people(faces, faces_each)
    pools = [(candidates, size)]
    if minority:
        probed = np.isin(candidates, faces.people[faces.probes])
        pools = [(candidates[probed], minority), (candidates[~probed], size - minority)]
    for _ in range(count):
        drawn = [rng.choice(pool, wanted, replace=False) for pool, wanted in pools]
        chosen = np.isin(faces.people, np.concatenate(drawn))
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
    faces, calibration, probes = scored.faces, scored.calibration, gallery.probes
    scores = (scored.compared if mirror else scored.searched)[np.ix_(probes, gallery.rows)]
    templates = (faces.mirrored if mirror else faces.plain)[probes]
    z = normalisation.z_scores(
        calibration, scores, templates[:, None], faces.mirrored[gallery.rows]
    )
    sampled = faces.mirrored[gallery.rows[gallery.cohort]]
    cohort = gallery.cohort[decision.distinct_faces(scored.model, sampled)]
    fused = normalisation.fuse_faces(calibration, z, gallery.starts)
    return Searches(
        normalisation.person_scores(calibration, scores, gallery.starts),
        normalisation.t_norm(calibration, fused, z[:, cohort]),
        faces.people[probes, None] == faces.people[gallery.rows[gallery.starts]],
        faces.usable[probes],
    )
