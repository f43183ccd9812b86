"""FAISS's 4-bit fast scan over codes that are written, and wiped, in place."""

from contextlib import suppress

import faiss
import numpy as np
from numpy.typing import NDArray

from faceodds.errors import SetupError
from faceodds.index.quantizer import MIN_WIDTH, Quantizer, Vectors, quantizer_for
from faceodds.index.rows import Rows

# FAISS grows an index by copying it, so each segment is given its full size at once. The part
# that has not been written yet costs no memory.
SEGMENT_ROWS = 1 << 20
BLOCK_ROWS = 32


class FastScan:
    """Estimates the inner product of a search vector with every row's, from their codes."""

    def __init__(self, quantizer: Quantizer, segment_rows: int = SEGMENT_ROWS) -> None:
        self.quantizer = quantizer
        self._segment_rows = segment_rows
        self._segments: list[_Segment] = []

    def write(self, rows: Rows, codes: NDArray[np.uint8]) -> None:
        numbers, places = np.divmod(rows, self._segment_rows)
        for number in np.unique(numbers).tolist():
            while number >= len(self._segments):
                self._segments.append(_Segment(self.quantizer, self._segment_rows))
            here = numbers == number
            self._segments[number].write(places[here], codes[here])

    def wipe(self, rows: Rows) -> None:
        self.write(rows, np.zeros((len(rows), self.quantizer.code_count), np.uint8))

    def __len__(self) -> int:
        """Rows scanned, wiped ones included."""
        return sum(segment.index.ntotal for segment in self._segments)

    def best(self, vectors: Vectors, count: int) -> tuple[NDArray[np.float32], Rows]:
        """Each vector's best estimates and their rows, best first. Ties fall anyhow."""
        # OpenMP keeps this setting for each thread. Requests already occupy every core.
        faiss.omp_set_num_threads(1)
        queries = self.quantizer.rotate(vectors)
        found = [
            segment.index.search(queries, min(count, segment.index.ntotal))
            for segment in self._segments
        ]
        estimates, rows = found[0]
        if len(found) > 1:
            estimates = np.hstack([estimates for estimates, _ in found])
            rows = np.hstack([rows + n * self._segment_rows for n, (_, rows) in enumerate(found)])
            order = np.argsort(-estimates, axis=1)[:, :count]
            estimates = np.take_along_axis(estimates, order, axis=1)
            rows = np.take_along_axis(rows, order, axis=1)
        return estimates, rows.astype(np.int32)


def check_fast_scan() -> None:
    """The layout that is written here is FAISS's own affair. Another would lose faces silently."""
    quantizer, count = quantizer_for(MIN_WIDTH), 2 * BLOCK_ROWS + 1
    # Each row is one axis, so it resembles itself and no other.
    vectors = np.eye(count, MIN_WIDTH, dtype=np.float32)
    rows = np.arange(count, dtype=np.int32)
    scan = FastScan(quantizer, segment_rows=3 * BLOCK_ROWS)
    with suppress(AttributeError, TypeError, ValueError, RuntimeError):
        scan.write(rows, quantizer.encode(vectors))
        estimates, found = scan.best(vectors, 1)
        if np.array_equal(found[:, 0], rows) and np.allclose(estimates, 1, atol=0.1):
            return
    raise SetupError(
        "unsupported_faiss",
        f"faiss-cpu {faiss.__version__} lays out its codes in a way that faceodds does not know. "
        "Install the version in constraints.txt.",
    )


class _Segment:
    def __init__(self, quantizer: Quantizer, capacity: int) -> None:
        count = quantizer.code_count
        self.index = faiss.IndexPQFastScan(
            quantizer.width, count, 4, faiss.METRIC_INNER_PRODUCT, BLOCK_ROWS
        )
        scale = quantizer.width * quantizer.usual_kept_square  # so as to give cosines
        centroids = np.tile(quantizer.codebook.ravel() / scale, count)
        faiss.copy_array_to_vector(centroids, self.index.pq.centroids)
        self.index.is_trained = True
        self.index.codes.resize(capacity * count // 2)
        memory = faiss.rev_swig_ptr(self.index.codes.data(), self.index.codes.size())
        self._blocks = memory.reshape(-1, count, BLOCK_ROWS // 2)

    def write(self, places: Rows, codes: NDArray[np.uint8]) -> None:
        """Pack codes as FAISS's files do; its own packer would take a Python call a face.

        In a block, each column of codes has 16 bytes. Their low halves hold rows 0, 8, 1,
        9 ... 7, 15, and their high halves the next 16 rows in the same order.
        """
        total = max(self.index.ntotal, int(places.max()) + 1)
        block_count = -(-total // BLOCK_ROWS)
        self._blocks[self.index.ntotal2 // BLOCK_ROWS : block_count] = 0
        for shift, half in ((0, places & 16 == 0), (4, places & 16 != 0)):
            chosen = places[half]
            where = chosen // BLOCK_ROWS, slice(None), (chosen & 7) << 1 | (chosen & 8) >> 3
            self._blocks[where] = self._blocks[where] & (0xF0 >> shift) | codes[half] << shift
        self.index.ntotal, self.index.ntotal2 = total, block_count * BLOCK_ROWS
