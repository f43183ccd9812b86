"""Many frames of one face as one probe. docs/how-it-works/tracks.md gives the reasons.

Nothing here is fitted. The probe is made without a look at the gallery, and is a point that one
photo might have given, so any model's calibration holds for it as it stands.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model.clusters import clusters_of
from faceodds_model.decision import RATE_PER_PERSON, Cohort, pair_rates
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.normalisation import same_person_z
from faceodds_model.vectors import Doubles, Floats, Integers, lengths

# A frame that is only just usable has a quality of 0, and still tells something.
_LEAST_WEIGHT = 0.1
# How far a z-score may fall below that of a typical frame and its nearest.
_LEEWAY = 3.0
# Half of the frames bear a name out at this many times the rate that all of them had to reach.
_SUPPORT_FACTOR = 30


@dataclass(frozen=True, eq=False)
class Frames:
    """A row for each frame. `qualities` run from 0 to 1."""

    model: Model
    embeddings: Floats
    cues: Floats
    qualities: Floats

    def __len__(self) -> int:
        return len(self.embeddings)

    def take(self, rows: Integers) -> "Frames":
        return Frames(self.model, self.embeddings[rows], self.cues[rows], self.qualities[rows])

    @property
    def weight(self) -> float:
        """How much the frames have to tell: about 1 for each good one."""
        return float(np.sum(self.qualities + _LEAST_WEIGHT))

    @cached_property
    def templates(self) -> Floats:
        return self.model.project(self.embeddings, self.cues)

    @cached_property
    def embedding(self) -> Floats:
        """The weighted mean, stretched back to the frames' own length.

        Averaging draws a vector toward the centre, which by any distance is near to everybody.
        """
        centre = self.model.projector.mean
        coordinates = self.templates[:, : self.model.layout.discriminants]
        stretch = self._weights @ lengths(coordinates) / lengths(self._weights @ coordinates)
        return np.asarray(centre + stretch * (self._weights @ self.embeddings - centre))

    @property
    def mean_cues(self) -> Floats:
        """What the frames all lack, their mean lacks too."""
        return np.asarray(self._weights @ self.cues)

    @cached_property
    def template(self) -> Floats:
        return np.asarray(self.model.project(self.embedding[None], self.mean_cues[None])[0])

    @cached_property
    def least_likeness(self) -> float:
        """The z-score below which a face is not the one in these frames.

        The more alike they are among themselves, the more is asked: one camera's frames of one
        moment are far closer than two photos, and so are its strangers.
        """
        calibration = self.model.calibration[DEFAULT_MEASURE]
        others = np.where(np.eye(len(self), dtype=bool), -np.inf, self._likeness)
        usual = float(np.median(others.max(axis=1)))
        return min(max(usual - _LEEWAY, calibration.lowest_genuine), same_person_z(calibration))

    def largest_group(self) -> Integers:
        """The rows of the face that most frames show."""
        groups = clusters_of(self._likeness - self.least_likeness)
        return np.flatnonzero(groups == np.bincount(groups).argmax())

    def is_mostly(self, rows: Integers) -> bool:
        return 2 * len(rows) > len(self)

    def bear_out(
        self, measure: str, reference: Floats, cohort: Cohort | None, rate: float = 0
    ) -> bool:
        """Whether even the half of the frames that are least like this face are like it.

        It catches a second person where the frames are too poor, or the model too weak, for
        `largest_group` to tell the two apart. `rate` is the FMR allowed, if over the default.
        """
        scores = self.model.measures[measure].score(self.templates, reference[None])[:, 0]
        doubters = self.take(np.argsort(scores)[: (len(self) + 1) // 2])
        rates = pair_rates(self.model, measure, doubters.template[None], reference[None], cohort)
        return bool(rates[0] <= _SUPPORT_FACTOR * max(rate, RATE_PER_PERSON))

    @cached_property
    def _likeness(self) -> Doubles:
        return likeness(self.model, self.templates, self.templates)

    @cached_property
    def _weights(self) -> Doubles:
        return np.asarray((self.qualities + _LEAST_WEIGHT) / self.weight, float)


def likeness(model: Model, first: Floats, second: Floats) -> Doubles:
    """The z-score of each of `first` against each of `second`, for frames of one camera.

    They share their light and their blur, so a poor face gets no benefit of the doubt.
    """
    scores = model.measures[DEFAULT_MEASURE].score(first, second)
    return model.calibration[DEFAULT_MEASURE].z_score(scores)
