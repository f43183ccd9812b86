"""The faces under test, and their scores against each other."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from faceodds_model.calibration import ScoreCalibration
from faceodds_model.model import Model
from faceodds_model.vectors import Flags, Integers, Singles


@dataclass(frozen=True, eq=False)
class Faces:
    """A row for each photo, even one in which no face was `found`.

    The service searches with `plain` templates, and enrolls, verifies and compares `mirrored`
    ones. Galleries are drawn from the `references`, and are searched for the `probes`.
    """

    people: Integers
    plain: Singles
    mirrored: Singles
    found: Flags
    enrollable: Flags
    usable: Flags
    references: Flags
    probes: Flags

    @classmethod
    def of_templates(cls, templates: Singles, people: Integers) -> "Faces":
        everyone = np.ones(len(people), bool)
        return cls(people, templates, templates, *[everyone] * 5)

    def __len__(self) -> int:
        return len(self.people)

    def take(self, rows: Integers | Flags) -> "Faces":
        return Faces(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Scored:
    """Scores (probe, reference) among all the faces, worked out once for every protocol."""

    model: Model
    measure: str
    faces: Faces

    @property
    def calibration(self) -> ScoreCalibration:
        return self.model.calibration[self.measure]

    @cached_property
    def searched(self) -> Singles:
        return self.model.measures[self.measure].score(self.faces.plain, self.faces.mirrored)

    @cached_property
    def compared(self) -> Singles:
        return self.model.measures[self.measure].score(self.faces.mirrored, self.faces.mirrored)

    def take(self, rows: Flags) -> "Scored":
        return Scored(self.model, self.measure, self.faces.take(rows))

    def recalibrated(self, model: Model) -> "Scored":
        return self._with_our_scores(replace(self, model=model))

    def with_roles(self, faces: Faces) -> "Scored":
        """The same faces, with other probes and references among them."""
        return self._with_our_scores(replace(self, faces=faces))

    def _with_our_scores(self, other: "Scored") -> "Scored":
        vars(other).update(searched=self.searched, compared=self.compared)
        return other


def pair_masks(faces: Faces) -> tuple[Flags, Flags]:
    """Which (probe, reference) pairs are of one person, and which of two. Each counts once."""
    pairs = faces.probes[:, None] & faces.references
    pairs &= ~np.tril(pairs.T)
    same = faces.people[:, None] == faces.people
    return pairs & same, pairs & ~same
