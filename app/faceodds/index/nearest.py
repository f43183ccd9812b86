"""The nearest neighbours of many vectors at once, at a cost in step with their number."""

from collections.abc import Iterator

import faiss
import numpy as np
from numpy.typing import NDArray

from faceodds.index.quantizer import Vectors, quantizer_for
from faceodds_model.vectors import unit

Places = NDArray[np.intp]

# Each vector is compared with those of the nearest lists: all of a collection up to 32,768.
LIST_SIZE, LISTS_SEARCHED = 1024, 32
_TRAINING_PER_LIST, _TRAINING_ROUNDS = 64, 6
_PER_STEP = 512


class NearestVectors:
    """The fast scan's codes in inverted lists, for one job.

    Lists lose too many matches to serve a search. A grouping needs only some of each face's.
    """

    def __init__(self, vectors: Vectors, members: Places) -> None:
        """Among those rows of `vectors`, which need not be of unit length."""
        faiss.omp_set_num_threads(1)
        self._vectors, self._members = vectors, members
        self._quantizer = quantizer = quantizer_for(vectors.shape[1])
        width, codes, lists = quantizer.width, quantizer.code_count, len(members) // LIST_SIZE
        self._centres = faiss.IndexFlatIP(width)
        self._centres.add(self._centres_of(lists if lists > LISTS_SEARCHED else 1))
        self._index = index = faiss.IndexIVFPQFastScan(
            self._centres, width, self._centres.ntotal, codes, 4, faiss.METRIC_INNER_PRODUCT
        )
        index.by_residual, index.is_trained, index.nprobe = False, True, LISTS_SEARCHED
        codebooks = np.tile(quantizer.codebook.ravel(), codes)
        faiss.copy_array_to_vector(codebooks, index.pq.centroids)

    def fill(self) -> Iterator[None]:
        """Run it out before asking."""
        for some in in_steps(self._members, 4 * _PER_STEP):
            self._index.add_with_ids(self._rotated(some), some)
            yield

    def pairs(self, askers: Places, count: int) -> Iterator[tuple[Places, Places]]:
        """Step by step, each asker with about its `count` nearest other members."""
        for some in in_steps(askers, _PER_STEP):
            _, found = self._index.search(self._rotated(some), count + 1)
            own, place = np.nonzero((found >= 0) & (found != some[:, None]))
            yield some[own], found[own, place]

    def _rotated(self, places: Places) -> Vectors:
        return self._quantizer.rotate(np.asarray(unit(self._vectors[places]), np.float32))

    def _centres_of(self, lists: int) -> Vectors:
        width = self._quantizer.width
        if lists == 1:
            return np.ones((1, width), np.float32)
        means = faiss.Kmeans(width, lists, niter=_TRAINING_ROUNDS, spherical=True)
        means.train(self._rotated(self._members[:: LIST_SIZE // _TRAINING_PER_LIST]))
        return np.asarray(means.centroids)


def in_steps(places: Places, size: int) -> Iterator[Places]:
    return (places[start : start + size] for start in range(0, len(places), size))
