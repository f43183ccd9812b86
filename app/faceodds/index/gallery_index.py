"""One gallery's templates in memory, and the searches over them."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from faceodds.index.coding import Codes, codes_of, quantizer_of
from faceodds.index.cohort_sample import CohortSample
from faceodds.index.neighbours import Pairs, nearest_others, with_same_exclusions
from faceodds.index.rows import FaceRows, Faces, Ids, Rows, Templates
from faceodds.index.shared_lock import SharedLock
from faceodds.index.shortlist import likeliest_people
from faceodds_model.decision import COHORT_SIZE, Cohort
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import Model

if TYPE_CHECKING:
    from faceodds.index.fast_scan import FastScan

EXACT_SCAN_FACES = 1024
# A job over the whole gallery holds the lock for a few milliseconds at a time.
PEOPLE_PER_BLOCK = 256
COMPARISONS_PER_BLOCK = 8_000_000

StoredTemplates = NDArray[np.float16] | Templates


@dataclass(frozen=True)
class Neighbourhood(Faces):
    """Every face of the people worth scoring against a probe, and the gallery they came from."""

    cohort: Cohort
    gallery_people: int


class GalleryIndex:
    """Thread-safe. Answers depend on the gallery's content alone, never on its history."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = FaceRows(model.template_width)
        self._sample = CohortSample(COHORT_SIZE)
        self._scan: FastScan | None = None
        # Writers queue on the first, and prepare while searches go on.
        self._one_writer = threading.Lock()
        self._lock = SharedLock()
        # Made by the first search that needs them, and dropped by a write that outdates them.
        self._cohort: Cohort | None = None
        self._everyone: Neighbourhood | None = None

    @property
    def faces(self) -> int:
        with self._lock.reading():
            return len(self._rows)

    @property
    def people(self) -> int:
        with self._lock.reading():
            return self._rows.people_count

    @property
    def cohort(self) -> Cohort:
        with self._lock.reading():
            return self._current_cohort()

    def add(
        self, face_ids: Ids, person_ids: Ids, templates: StoredTemplates, codes: Codes | None = None
    ) -> None:
        """Add faces that are not here yet, of new or known people, in any order."""
        self.replace_people((), face_ids, person_ids, templates, codes)

    def replace_people(
        self,
        changed: Sequence[int],
        face_ids: Ids,
        person_ids: Ids,
        templates: StoredTemplates,
        codes: Codes | None = None,
    ) -> None:
        """In one step, give these people exactly these faces, which may be none."""
        removed = np.unique(np.asarray(changed, np.int64))
        face_ids, person_ids = np.asarray(face_ids, np.int64), np.asarray(person_ids, np.int64)
        shape = len(face_ids), self._model.template_width
        halves = np.asarray(templates, np.float16).reshape(shape)
        with self._one_writer:
            if self._scan is None and len(self._rows) + len(halves) > EXACT_SCAN_FACES:
                self._scan = self._start_scan()
            scan = self._scan
            if scan is not None and codes is None:
                codes = codes_of(self._model, scan.quantizer, halves)
            with self._lock.writing():
                wiped = self._rows.remove(removed)
                rows = self._rows.add(face_ids, person_ids, halves)
                if scan is not None and codes is not None:
                    scan.wipe(wiped)
                    scan.write(rows, codes)
                self._everyone = None
                if self._sample.update(removed, rows, self._rows):
                    self._cohort = None

    def neighbourhood(
        self, probe: Templates, limit: int, measure: str = DEFAULT_MEASURE
    ) -> Neighbourhood:
        """Whom to score for a probe's best `limit` people: in a small gallery, everyone."""
        with self._lock.reading():
            scan = self._scan_if_large()
            if scan is None:
                if self._everyone is None:
                    everyone = self._rows.first_faces(self._rows.people())
                    self._everyone = self._neighbourhood_of(everyone)
                return self._everyone
            people = likeliest_people(
                self._current_cohort(), self._rows, scan, probe, limit, measure
            )
            return self._neighbourhood_of(people)

    def nearest_pairs(
        self,
        count: int = 3,
        among: "GalleryIndex | None" = None,
        apart: Mapping[int, Collection[int]] | None = None,
    ) -> Iterator[Pairs]:
        """Block by block, each face with its `count` nearest faces of other people.

        They are sought `among` that index's, if one is given, and never among the people whom
        `apart` lists for the face's owner.
        Searches and writes go on meanwhile. People enrolled after the start may be left out.
        """
        other = among or self
        for faces, share_before, share in self._blocks_of_people(several_faces=False):
            step = max(1, min(PEOPLE_PER_BLOCK, COMPARISONS_PER_BLOCK // max(other.faces, 1)))
            done = 0
            for block, excluded in with_same_exclusions(faces, apart or {}, step):
                with other._lock.reading():
                    rows, scan = other._rows, other._scan_if_large()
                    places, near = nearest_others(self._model, rows, scan, block, count, excluded)
                done += len(block)
                left = (1 - done / len(faces)) * (share - share_before)
                yield Pairs(block[places], near, progress=share - left)

    def nearest_faces(self, templates: Templates, count: int) -> tuple[NDArray[np.intp], Faces]:
        """About the `count` nearest to each template, each with the place of that template."""
        nobody = np.full(len(templates), -1)
        with self._lock.reading():
            probes = Faces(nobody, nobody, templates)
            return nearest_others(self._model, self._rows, self._scan_if_large(), probes, count)

    def people_with_several_faces(self) -> Iterator[Faces]:
        """Block by block, whole people, ordered by person and then by face id."""
        for faces, _, _ in self._blocks_of_people(several_faces=True):
            if len(faces):
                yield faces

    def _blocks_of_people(self, *, several_faces: bool) -> Iterator[tuple[Faces, float, float]]:
        """Each block's faces, and the share of the people done before and after it."""
        with self._lock.reading():
            people = self._rows.people()
        for start in range(0, len(people), PEOPLE_PER_BLOCK):
            block = people[start : start + PEOPLE_PER_BLOCK]
            with self._lock.reading():
                firsts = self._rows.first_faces(block)
                if several_faces:
                    firsts = firsts[~self._rows.is_only_face(firsts)]
                faces = self._rows.read_people(firsts)
            yield faces, start / len(people), (start + len(block)) / len(people)

    def _scan_if_large(self) -> "FastScan | None":
        return self._scan if len(self._rows) > EXACT_SCAN_FACES else None

    def _neighbourhood_of(self, people: Rows) -> Neighbourhood:
        faces = self._rows.read_people(people)
        arrays = faces.face_ids, faces.person_ids, faces.templates
        for shared in arrays:
            shared.flags.writeable = False
        return Neighbourhood(*arrays, self._current_cohort(), self._rows.people_count)

    def _current_cohort(self) -> Cohort:
        if self._cohort is None:
            faces = self._rows.read(self._sample.rows)
            self._cohort = Cohort(self._model, faces.templates, faces.person_ids)
        return self._cohort

    def _start_scan(self) -> "FastScan":
        # FAISS takes a quarter of a second to import, and small galleries never need it.
        from faceodds.index.fast_scan import FastScan

        scan, rows = FastScan(quantizer_of(self._model)), self._rows.all_rows()
        halves = self._rows.templates(rows).astype(np.float16)
        scan.write(rows, codes_of(self._model, scan.quantizer, halves))
        return scan
