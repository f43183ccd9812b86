"""A probe's nearest people, as yet unnamed. Names are read last, so the erased are never named."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faceodds.calls import Scoring
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe
from faceodds.index.gallery_index import Neighbourhood
from faceodds.matching.scoring import likeness_at, reason_against
from faceodds.results import Candidate, Reason, SeenFace
from faceodds.store.database import Reader
from faceodds.store.faces import Owner, owners_of
from faceodds_model.decision import Ranking, rank_people
from faceodds_model.model import Model
from faceodds_model.vectors import Floats


@dataclass(frozen=True, eq=False)
class Search:
    """It keeps no pixels and no labels, so a batch can hold many."""

    seen: SeenFace
    usable: bool
    ranking: Ranking
    face_ids: list[int]  # each ranked person's closest face, by row
    again: Callable[[], "Search"]  # for when the gallery has changed since
    closest: Floats  # the template of the first person's closest face, in a row, if there is one
    objection: Reason | None = None  # against any match

    def reason_at(self, place: int) -> Reason | None:
        return self.objection or reason_against(self.ranking, place, usable=self.usable)

    def matches(self, connection: Reader, gallery_id: int) -> list[Candidate]:
        """All who match and are still there, suspended or not, best first."""
        places = {i: place for place, i in enumerate(self.face_ids) if not self.reason_at(place)}
        owners = owners_of(connection, gallery_id, list(places)) if places else {}
        return [self.candidate_at(place, owners[i]) for i, place in places.items() if i in owners]

    def candidate_at(self, place: int, owner: Owner) -> Candidate:
        return Candidate(**vars(likeness_at(self.ranking, place)), **vars(owner))


def search(
    model: Model,
    gallery: LiveGallery,
    probe: Probe,
    scoring: Scoring,
    limit: int,
    *,
    with_suspended: bool = False,
) -> Search:
    # Taken out of the probe and the call, so that `run` keeps no photo alive.
    template, seen, usable, measure = probe.template, probe.seen, probe.usable, scoring.measure
    max_rate = scoring.max_false_match_rate or gallery.max_false_match_rate

    def run() -> Search:
        nearby = gallery.index.neighbourhood(template, limit, measure)
        if with_suspended and gallery.suspended.faces:
            nearby = _joined(nearby, gallery.suspended.neighbourhood(template, limit, measure))
        ranking = rank_people(
            model,
            measure,
            template,
            nearby.templates,
            nearby.person_ids,
            gallery_people=nearby.gallery_people,
            cohort=nearby.cohort,
            limit=limit,
            max_false_match_rate=max_rate,
        )
        face_ids = nearby.face_ids[ranking.rows].tolist()
        return Search(seen, usable, ranking, face_ids, run, nearby.templates[ranking.rows[:1]])

    return run()


def _joined(one: Neighbourhood, other: Neighbourhood) -> Neighbourhood:
    return Neighbourhood(
        np.concatenate([one.face_ids, other.face_ids]),
        np.concatenate([one.person_ids, other.person_ids]),
        np.concatenate([one.templates, other.templates]),
        max(one, other, key=lambda part: part.gallery_people).cohort,
        one.gallery_people + other.gallery_people,
    )
