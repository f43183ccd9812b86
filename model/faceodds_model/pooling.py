"""Many frames of one face as one probe. docs/how-it-works/tracks.md gives the reasons.

Nothing here is fitted. The probe is made without a look at the gallery, and is a point that one
photo might have given, so any model's calibration holds for it as it stands.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceodds_model.clusters import clusters_of
from faceodds_model.decision import Cohort, pair_rates
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model
from faceodds_model.vectors import Doubles, Floats, Integers, lengths

# A frame that is only just usable has a quality of 0, and still tells something.
_LEAST_WEIGHT = 0.1
# Somebody else's frames bear a name out at most this often.
_SUPPORT_RATE = 0.01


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

    @cached_property
    def template(self) -> Floats:
        """It keeps the frames' cues: what they all lack, their mean lacks too."""
        cues = self._weights @ self.cues
        return np.asarray(self.model.project(self.embedding[None], cues[None])[0])

    def largest_group(self) -> Integers:
        """The rows of the face that most frames show."""
        groups = clusters_of(likeness(self.model, self.templates, self.templates))
        return np.flatnonzero(groups == np.bincount(groups).argmax())

    def bear_out(self, measure: str, reference: Floats, cohort: Cohort | None) -> bool:
        """Whether even the half of the frames that are least like this face are like it.

        It catches a second person where the frames are too poor, or the model too weak, for
        `largest_group` to tell the two apart.
        """
        scores = self.model.measures[measure].score(self.templates, reference[None])[:, 0]
        doubters = self.take(np.argsort(scores)[: (len(self) + 1) // 2])
        rates = pair_rates(self.model, measure, doubters.template[None], reference[None], cohort)
        return bool(rates[0] <= _SUPPORT_RATE)

    @cached_property
    def _weights(self) -> Doubles:
        weights = self.qualities.astype(float) + _LEAST_WEIGHT
        return np.asarray(weights / weights.sum())


def likeness(model: Model, first: Floats, second: Floats) -> Doubles:
    """Each of `first` against each of `second`: below zero, two frames show two people.

    Frames of one track share their light and their blur, so unlike `genuine_leeway` it gives a
    poor face no benefit of the doubt.
    """
    calibration = model.calibration[DEFAULT_MEASURE]
    scores = model.measures[DEFAULT_MEASURE].score(first, second)
    return calibration.z_score(scores) - calibration.lowest_genuine
