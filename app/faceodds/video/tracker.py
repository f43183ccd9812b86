"""Which glimpses are one visit. Likeness decides, since places fail where people cross."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from faceodds.video.boxes import Spot
from faceodds.video.decoding import LOOK_SECONDS
from faceodds.video.lookout import Glimpse
from faceodds.video.visit import Visit, frames_of
from faceodds_model.model import Model
from faceodds_model.pooling import likeness
from faceodds_model.vectors import Doubles, Floats

# To go on with a visit a face needs this z-score, even if the visit's own frames ask for less.
_LEAST_Z = 2.7
_NEAR_DISTANCE = 1.5
_SOUGHT_SECONDS = 2
# Glimpses that make a new track a visit. It takes more while it may be an earlier visit's face.
_FEWEST_GLIMPSES, _GLIMPSES_IN_DOUBT = 2, 6


@dataclass(eq=False)
class _Track:
    """A new face on probation. One that `took_over` began where another had just been."""

    visit: Visit
    took_over: bool


class Tracker:
    """A visit ends at the first look that has missed its face for over `gap` seconds."""

    def __init__(self, model: Model, gap: float) -> None:
        self.visits: list[Visit] = []
        self._model, self._gap = model, gap
        self._tracks: list[_Track] = []
        self._now = 0.0

    @property
    def expected(self) -> list[Spot]:
        """Where to look next. Somebody who has been gone for long could be anywhere."""
        lately = self._now - _SOUGHT_SECONDS
        return [visit.expected for visit in self._everyone if visit.end >= lately]

    def update(self, time: float, glimpses: list[Glimpse]) -> list[Visit]:
        """Gives the visits that have ended."""
        everyone, self._now = self._everyone, time
        owners = self._assign(glimpses, everyone)
        missed = [visit for visit in everyone if visit not in owners.values()]
        for visit in missed:
            visit.in_view = False
        for glimpse in glimpses:
            if glimpse in owners:
                owners[glimpse].add(glimpse)
            else:
                took_over = any(_is_near(glimpse.spot, visit) for visit in missed)
                self._tracks.append(_Track(Visit(self._model, glimpse), took_over))
        self._tracks = [track for track in self._tracks if not self._settle(track, time)]
        return self._take_ended(time)

    def finish(self) -> list[Visit]:
        return self.update(np.inf, [])

    @property
    def _everyone(self) -> list[Visit]:
        return [*self.visits, *(track.visit for track in self._tracks)]

    def _assign(self, glimpses: list[Glimpse], visits: list[Visit]) -> dict[Glimpse, Visit]:
        if not glimpses or not visits:
            return {}
        leads = self._leads(frames_of(self._model, glimpses).templates, visits)
        pairs = zip(*linear_sum_assignment(np.maximum(leads, 0), maximize=True), strict=True)
        return {glimpses[row]: visits[column] for row, column in pairs if leads[row, column] > 0}

    def _leads(self, templates: Floats, visits: list[Visit]) -> Doubles:
        """By how much each face is like enough to each visit's latest frame, or to its best."""
        latest = frames_of(self._model, [visit.latest for visit in visits]).templates
        pooled = np.array([visit.frames.template for visit in visits])
        z = np.maximum(*(likeness(self._model, templates, own) for own in (latest, pooled)))
        return z - np.maximum([visit.frames.least_likeness for visit in visits], _LEAST_Z)

    def _settle(self, track: _Track, time: float) -> bool:
        """Whether its probation is over: it has joined a visit, become one, or come to nothing."""
        new, earlier = track.visit, self._earlier(track)
        if earlier and new.in_view:
            (leads,) = self._leads(new.frames.template[None], earlier)
            if leads.max() > 0:
                earlier[leads.argmax()].absorb(new)
                return True
        is_over = self._is_over(new, time)
        # A few odd frames in a known face's place are that face, behind a hand or turning away.
        in_doubt = track.took_over or (earlier and not is_over)
        if new.glimpses >= (_GLIMPSES_IN_DOUBT if in_doubt else _FEWEST_GLIMPSES):
            self.visits.append(new)
            return True
        return is_over

    def _earlier(self, track: _Track) -> list[Visit]:
        return [visit for visit in self.visits if self._may_go_on(visit, track)]

    def _may_go_on(self, visit: Visit, track: _Track) -> bool:
        return 0 < track.visit.start - visit.end <= self._gap + LOOK_SECONDS

    def _take_ended(self, time: float) -> list[Visit]:
        ended = [
            visit
            for visit in self.visits
            if self._is_over(visit, time)
            and not any(self._may_go_on(visit, track) for track in self._tracks)
        ]
        self.visits = [visit for visit in self.visits if visit not in ended]
        return sorted(ended, key=lambda visit: visit.start)

    def _is_over(self, visit: Visit, time: float) -> bool:
        return abs(time - visit.end) > self._gap


def _is_near(spot: Spot, visit: Visit) -> bool:
    return spot.distance_to(visit.expected) < _NEAR_DISTANCE
