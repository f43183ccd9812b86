"""Mahamud and Hebert's optimal distance: a logistic model over tabulated elementary distances."""

from dataclasses import dataclass

import numpy as np

from faceodds_model.measures.elementary import Pool
from faceodds_model.measures.measure import Measure
from faceodds_model.measures.tables import Tables
from faceodds_model.vectors import Floats


@dataclass(frozen=True)
class Term:
    """One elementary distance, and what it added to the log odds of "same person"."""

    name: str
    value: float
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """The intercept and the terms' contributions add up to the score."""

    intercept: float
    terms: tuple[Term, ...]


@dataclass(frozen=True, eq=False)
class Optimal(Measure):
    """The score is the log likelihood ratio of "same person" to "different people".

    `betas` (2, terms) and `intercepts` (2,) give the paper's log odds of "different", which the
    score negates: row 1 when both templates have column `flag` set, and so have cues, else row 0.
    """

    pool: Pool
    tables: Tables
    betas: Floats
    intercepts: Floats
    flag: int

    def explain(self, a: Floats, b: Floats) -> Explanation:
        """Why two templates (T,) score as they do. Terms that played no part are left out."""
        a, b = (np.asarray(face, np.float32)[None, None] for face in (a, b))
        row = int(self._have_cues(a, b)[0])
        distances = self.pool.distances(a, b)[:, 0]
        added = -self.betas[row] * self.tables.look_up(distances)[:, 0]
        names = self.pool.names
        terms = tuple(
            Term(names[at], float(distances[at, 0]), float(added[at]))
            for at in np.flatnonzero(self.betas[row]).tolist()
        )
        return Explanation(-float(self.intercepts[row]), terms)

    def _compare(self, a: Floats, b: Floats) -> Floats:
        distances = self.pool.distances(a, b)
        evidence = self.tables.look_up(distances.reshape(len(distances), -1))
        # Summed in double precision, so that a pair's score does not depend on its neighbours.
        bare, cued = np.matmul(self.betas, evidence, dtype=np.float64) + self.intercepts[:, None]
        different: Floats = np.where(self._have_cues(a, b), cued, bare)
        return -different.reshape(distances.shape[1:])

    def _have_cues(self, a: Floats, b: Floats) -> Floats:
        return np.ravel(a[..., self.flag] * b[..., self.flag])
