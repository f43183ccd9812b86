"""One pass over a gallery for duplicates and misfits, in steps of a few milliseconds."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from faceodds.duplicates.misfits import (
    Clusters,
    divide_faces,
    doubtful_faces,
    misfits_among,
    people_in_doubt,
)
from faceodds.duplicates.pairs import PAIR, PairJudge, PairTable, in_groups, surest_first
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.index.gallery_index import GalleryIndex
from faceodds.store.findings import FoundMisfit, FoundPair
from faceodds_model.model import Model


class DuplicateScan:
    """The findings are whole once `steps` has run out."""

    def __init__(
        self,
        model: Model,
        gallery: LiveGallery,
        max_false_pairs: float,
        different: Iterable[tuple[int, int]] = (),
    ) -> None:
        """`different`: pairs of people whom a user has told apart."""
        self._apart: dict[int, set[int]] = {}
        for one, other in different:
            self._apart.setdefault(one, set()).add(other)
            self._apart.setdefault(other, set()).add(one)
        self.people = gallery.index.people + gallery.suspended.people
        self._model = model
        self._active, self._suspended = gallery.index, gallery.suspended
        self._judge = PairJudge(model, gallery, max_false_pairs)
        self._divided: list[Clusters] = []
        self._misfits: dict[int, list[int]] = {}
        self._lookalikes: dict[int, int] = {}
        self._pairs = np.zeros(0, PAIR)

    def steps(self) -> Iterator[float]:
        """The share of the work that is done, after each step."""
        active, suspended = self._active, self._suspended
        for block in chain(
            active.people_with_several_faces(), suspended.people_with_several_faces()
        ):
            yield 0.0
            for person in people_in_doubt(self._model, block):
                if len(clusters := divide_faces(self._model, person)) > 1:
                    self._divided.append(clusters)
                yield 0.0
        found = [self._pairs]
        passes = [
            (active.faces, active.nearest_pairs(apart=self._apart)),
            (suspended.faces, suspended.nearest_pairs(apart=self._apart)),
        ]
        if isinstance(active, GalleryIndex) and active.faces:
            passes.append(
                (suspended.faces, suspended.nearest_pairs(among=active, apart=self._apart))
            )
        done, total = 0, max(sum(faces for faces, _ in passes), 1)
        for faces, blocks in passes:
            for pairs in blocks:
                found.append(self._judge.within_budget(pairs))
                yield (done + faces * pairs.progress) / total
            done += faces
        self._set_misfits_apart(surest_first(np.concatenate(found)))

    def pairs(self) -> Iterator[FoundPair]:
        return (FoundPair(*pair.item()) for pair in self._pairs[list(FoundPair._fields)])

    def misfits(self) -> Iterator[FoundMisfit]:
        for face_id, at_odds in sorted(self._misfits.items()):
            for other_face_id in at_odds:
                yield FoundMisfit(face_id, other_face_id, self._lookalikes.get(face_id))

    @property
    def findings(self) -> int:
        return len(self._pairs) + len(self._misfits)

    def _set_misfits_apart(self, pairs: PairTable) -> None:
        """A misfiled face that matches its true owner is no reason to merge the two people."""
        faces = np.column_stack([pairs["face_id"], pairs["other_face_id"]])
        doubtful = np.isin(faces, list(chain.from_iterable(map(doubtful_faces, self._divided))))
        matched_elsewhere = set(faces[~doubtful[:, ::-1]].tolist())
        for clusters in self._divided:
            self._misfits |= misfits_among(clusters, matched_elsewhere)
        misfiled = np.isin(faces, list(self._misfits))
        for side in (0, 1):
            alone = misfiled[:, side] & ~misfiled[:, 1 - side]
            for face_id, lookalike in faces[alone][:, [side, 1 - side]].tolist():
                self._lookalikes.setdefault(face_id, lookalike)
        self._pairs = in_groups(pairs[~misfiled.any(axis=1)])
