"""For memberships: refusing a face that is already somebody else's."""

import numpy as np

from faceodds.access.gallery import OpenGallery
from faceodds.calls import Scoring
from faceodds.defaults import DEFAULT_MEASURE
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import ConflictError
from faceodds.index.gallery_index import GalleryIndex
from faceodds.matching.search import search
from faceodds.store.records import PersonRecord
from faceodds_model.decision import rank_people


class UniqueFaces:
    """Use it within the write transaction, so that nobody can enroll between check and commit."""

    def __init__(self, service: Service, gallery: OpenGallery) -> None:
        self._service, self._gallery = service, gallery
        # The gallery's own index learns of this transaction's faces only after the commit.
        self._added = GalleryIndex(service.model)
        self._person_ids: dict[int, str] = {}

    def note(self, probe: Probe, person: PersonRecord) -> None:
        self._person_ids[person.id] = person.uuid
        self._added.add(np.array([self._added.faces]), np.array([person.id]), probe.template[None])

    def check(self, probe: Probe, person: PersonRecord | None) -> None:
        matched = {*self._stored_matches(probe), *self._added_matches(probe)}
        if others := matched - {person and person.uuid}:
            other = min(others)
            cause = f"The face matches the person {other}."
            raise ConflictError("face_exists", cause, person_id=other)

    def _stored_matches(self, probe: Probe) -> list[str]:
        self._service.cache.catch_up()
        model, gallery = self._service.model, self._gallery
        found = search(model, gallery, probe, Scoring(), limit=2, with_suspended=True)
        with gallery.read() as connection:
            return [one.person_id for one in found.matches(connection, gallery.id)]

    def _added_matches(self, probe: Probe) -> list[str]:
        nearby = self._added.neighbourhood(probe.template, 2)
        ranking = rank_people(
            self._service.model,
            DEFAULT_MEASURE,
            probe.template,
            nearby.templates,
            nearby.person_ids,
            gallery_people=nearby.gallery_people + self._gallery.index.people,
            cohort=nearby.cohort,
            limit=2,
            max_false_match_rate=self._gallery.max_false_match_rate,
        )
        matched = nearby.person_ids[ranking.rows[ranking.matches]]
        return [self._person_ids[row_id] for row_id in matched.tolist()]
