"""One face's time in view. However long that is, only its best frames are kept."""

import uuid

import numpy as np

from faceodds.limits import MAX_TRACK_FRAMES
from faceodds.video.boxes import Spot
from faceodds.video.lookout import Glimpse
from faceodds_model.model import Model
from faceodds_model.pooling import Frames


class Visit:
    def __init__(self, model: Model, first: Glimpse) -> None:
        self.id = str(uuid.uuid4())
        self.start, self.latest = first.time, first
        self.glimpses = 1
        self.in_view = True
        self._model, self._best, self._step = model, [first], 0j
        self.frames = frames_of(model, self._best)

    @property
    def end(self) -> float:
        return self.latest.time

    @property
    def expected(self) -> Spot:
        """Where the next look should find the face."""
        return self.latest.spot._replace(centre=self.latest.spot.centre + self._step)

    @property
    def best(self) -> list[Glimpse]:
        """Best first, and none that is less than half as good as the first."""
        least = self._best[0].quality.score / 2
        return [glimpse for glimpse in self._best if glimpse.quality.score >= least]

    def add(self, glimpse: Glimpse) -> None:
        self._step = glimpse.spot.centre - self.latest.spot.centre if self.in_view else 0j
        self._go_on_to(glimpse, [glimpse], 1)

    def absorb(self, later: "Visit") -> None:
        self._step = later._step
        self._go_on_to(later.latest, later._best, later.glimpses)

    def _go_on_to(self, latest: Glimpse, candidates: list[Glimpse], count: int) -> None:
        self.latest, self.in_view = latest, True
        self.glimpses += count
        ranked = sorted(
            self._best + candidates, key=lambda one: (not one.quality.usable, -one.quality.score)
        )
        if ranked[:MAX_TRACK_FRAMES] != self._best:
            self._best = ranked[:MAX_TRACK_FRAMES]
            self.frames = frames_of(self._model, self._best)


def frames_of(model: Model, glimpses: list[Glimpse]) -> Frames:
    return Frames(
        model,
        np.array([glimpse.embedding for glimpse in glimpses]),
        np.array([glimpse.cues for glimpse in glimpses]),
        np.array([glimpse.quality.score for glimpse in glimpses]),
    )
