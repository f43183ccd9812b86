"""A grouping's last part: naming the earlier sightings of people who were enrolled since."""

from collections import Counter

import numpy as np

from faceodds.calls import Scoring
from faceodds.engine.jobs import Run
from faceodds.engine.probes import Probe
from faceodds.index.nearest import Places, in_steps
from faceodds.index.rows import Faces
from faceodds.matching.search import search
from faceodds.sightings.exemplars import FACES_PER_PERSON
from faceodds.sightings.rivals import FACES_PER_SAMPLE, sample_of_person
from faceodds.store import groups, jobs
from faceodds.store.searchable import faces_enrolled_after
from faceodds.store.sighting_faces import group_faces, sighted_faces
from faceodds.store.write import Write
from faceodds_model.linkage import MEASURE, Linkage
from faceodds_model.normalisation import comparison_rates, search_rates
from faceodds_model.vectors import Singles, unit

_CLUSTERS_PER_STEP = 512


class Recognition:
    """Identify decides, so a name here is as trustworthy as one given to a new sighting."""

    def __init__(self, run: Run, linkage: Linkage, read_at: int, *, progress: float) -> None:
        self._run, self._read_at, self._progress = run, read_at, progress
        self._linkage = linkage
        self._model, self._gallery = run.service.model, run.gallery
        self._read = run.service.database.read

    def candidates(self, centroids: Singles, unnamed: Places) -> Places:
        """Those that come near enough to a face enrolled since the last grouping to be asked."""
        with self._read() as connection:
            last = jobs.latest_done_job(connection, self._gallery.id, "grouping")
        best, after = (
            np.zeros(len(centroids)),
            last.details.get(jobs.RECOGNISED_UP_TO, 0) if last else 0,
        )
        while len(new := self._faces_after(after)):
            theirs = self._model.search_vectors(new.templates)
            for some in in_steps(unnamed, _CLUSTERS_PER_STEP):
                cosines = unit(self._linkage.vectors(centroids[some])) @ theirs.T
                best[some] = np.maximum(best[some], cosines.max(axis=1))
                self._run.step(self._progress)
            after = int(new.face_ids[-1])
        calibration, people = self._model.calibration[MEASURE], self._gallery.index.people
        rates = search_rates(comparison_rates(calibration, calibration.z_score(best)), people)
        limit = self._gallery.usual_rate(people)
        near = np.flatnonzero((best > 0) & (rates < calibration.rule.close_call_factor * limit))
        # Nearest first: once a person has their own group, a look-alike's can be told from it.
        return near[np.argsort(-best[near], kind="stable")]

    def try_group(self, group_id: int) -> None:
        with self._read() as connection:
            faces = group_faces(connection, self._model, group_id, FACES_PER_SAMPLE)
        if person_id := self._most_of(faces[:: len(faces) // FACES_PER_PERSON or 1]):
            with self._run.write() as write:
                own = sample_of_person(write.connection, self._model, person_id)
                is_another = self._linkage.show_two_people(own, faces.templates)
                if not is_another and self._may_be(write, person_id, group_ids=[group_id]):
                    groups.name_group(write, group_id, person_id, read_at=self._read_at)

    def try_sighting(self, row_id: int) -> int:
        """Gives 1 if it got a name, else 0."""
        with self._read() as connection:
            faces = sighted_faces(connection, self._model, self._gallery.id, [row_id])
        if person_id := self._most_of(faces):
            with self._run.write() as write:
                if self._may_be(write, person_id, row_ids=[row_id]):
                    theirs = {row_id: groups.group_for_person(write, self._gallery.id, person_id)}
                    return groups.place_sightings(
                        write, self._gallery.id, theirs, read_at=self._read_at, recognised=True
                    )
        return 0

    def _faces_after(self, after: int) -> Faces:
        with self._read() as connection:
            return faces_enrolled_after(connection, self._model, self._gallery.id, after)

    def _most_of(self, faces: Faces) -> int | None:
        """The row id of the person whom more than half of the faces match."""
        self._run.step(self._progress)
        votes: Counter[int] = Counter()
        for template in faces.templates:
            probe = Probe.of_template(template)
            ranking = search(self._model, self._gallery, probe, Scoring(), 1).ranking
            votes.update(ranking.people[ranking.matches].tolist())
        return next((one for one, count in votes.items() if 2 * count > len(faces)), None)

    def _may_be(self, write: Write, person_id: int, **which: list[int]) -> bool:
        is_there = groups.can_be_named(write.connection, self._gallery.id, person_id)
        return is_there and not groups.known_not_to_be(write.connection, person_id, **which)
