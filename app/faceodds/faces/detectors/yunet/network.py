"""YuNet at a few fixed shapes, so that memory stays flat whatever the photo."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from faceodds.faces.detectors.yunet.graph import STRIDES, rearranged
from faceodds.faces.detectors.yunet.rows import EXTENT, GEOMETRY, SCORE, chance_of
from faceodds.faces.face import Floats, Pixels, Points
from faceodds.faces.runtime.linear_maps import SHIPPED_FOLDER, Linear, read_maps
from faceodds.faces.runtime.network import Graph, Network, read_graph

HINT_HEADS_FILE = SHIPPED_FOLDER / "hint_heads.npz"
# The graph gives two logits where a row has its score.
_OWN_COLUMNS = GEOMETRY.stop + 1
# Most faces that are turned, or too small to be seen, still score this much.
_FAINTEST = 0.005


class YuNet:
    """A scan has one more head for each stride, which `tools/fit_hint_heads` fits.

    It is a linear map of an anchor's features and log score, and adds its outputs to the row.
    """

    def __init__(
        self, onnx: bytes, threads: int, *, full_precision: bool, heads: Sequence[Linear] = ()
    ) -> None:
        heads = heads or list(read_maps(HINT_HEADS_FILE)[0].values())
        shape = partial(Shape, read_graph(onnx), threads, full_precision)
        self.glance = shape(views=1, side=192, heads=heads)
        # Tiles that fit the processor's cache cost less for each pixel than a whole frame.
        self.tile = shape(views=1, side=384, heads=heads)
        self.turns = shape(views=8, side=64)
        self.close_up = shape(views=2, side=128, pooled=True)


class Shape:
    """The network for a number of square views at once, and the tables that decode its output."""

    def __init__(
        self,
        graph: Graph,
        threads: int,
        full_precision: bool,
        *,
        views: int,
        side: int,
        heads: Sequence[Linear] = (),
        pooled: bool = False,
    ) -> None:
        self.views, self.side = views, side
        fixed = rearranged(graph, views, side, heads, pooled=pooled)
        self._network = Network(fixed, threads, full_precision=full_precision)
        cells = [
            np.mgrid[0:side:stride, 0:side:stride][::-1].reshape(2, -1).T for stride in STRIDES
        ]
        counts = [len(some) for some in cells]
        self._strides = np.repeat(STRIDES, counts)[:, None]
        self._origins = np.tile(np.concatenate(cells), 7)
        self._origins[:, 2:4] = 0  # The extent is no point.
        self._own_length = sum(counts) * _OWN_COLUMNS
        # The rest of each anchor's head: the weights of its log score, and the bias.
        rest = [(head.weights[-1], head.bias) for head in heads]
        self._rest_of_heads = np.repeat(rest, counts, axis=0) if heads else None

    def run(self, inputs: Iterable[Pixels]) -> list[Floats]:
        """An output for each input, with a line for each of its views."""
        return self._network.run(inputs)

    def rows(self, line: Floats) -> Points:
        """What one view shows, in its own pixels."""
        scores = self.scores(line)
        hits = (scores > _FAINTEST).nonzero()[0]
        rows = self._anchors(line)[hits, 1:].astype(np.float64)
        rows[:, SCORE] = scores[hits]
        rows[:, EXTENT] = np.exp(rows[:, EXTENT])
        rows[:, GEOMETRY] = rows[:, GEOMETRY] * self._strides[hits] + self._origins[hits]
        if self._rest_of_heads is None:
            return rows
        sums = line[self._own_length :].reshape(len(scores), -1)[hits]
        weights, bias = self._rest_of_heads[hits].swapaxes(0, 1)
        return np.hstack([rows, sums + weights * np.log(rows[:, [SCORE]]) + bias])

    def scores(self, output: Floats) -> Points:
        """For each anchor, the geometric mean of its two chances."""
        anchors = self._anchors(output)
        scores: Points = np.sqrt(chance_of(anchors[..., 0]) * chance_of(anchors[..., 1]))
        return scores

    def features(self, output: Floats) -> Floats:
        """The mean activations over the middle of the views, if they are `pooled`."""
        features: Floats = output[:, self._own_length :].mean(axis=0)
        return features

    def _anchors(self, output: Floats) -> Floats:
        return output[..., : self._own_length].reshape(*output.shape[:-1], -1, _OWN_COLUMNS)
