"""YuNet at a few fixed shapes, so that memory stays flat whatever the photo."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from faceodds.faces.detectors.yunet.rows import EXTENT, GEOMETRY, SCORE
from faceodds.faces.face import Floats, Pixels, Points
from faceodds.faces.runtime.linear_maps import SHIPPED_FOLDER, Linear, read_maps
from faceodds.faces.runtime.network import Graph, Network, import_openvino, read_graph, take_pixels

HINT_HEADS_FILE = SHIPPED_FOLDER / "hint_heads.npz"
STRIDES = (8, 16, 32)
# For each stride, two feature maps: the backbone's last, and the one that YuNet's own heads read.
_FEATURE_MAPS = (("214", "256"), ("223", "246"), ("232", "236"))
_POOLED_MAPS = ("214", "223", "236")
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
        fixed = _join_outputs(
            take_pixels(graph, (views, side, side), bgr=True), heads, pooled=pooled
        )
        self._columns = GEOMETRY.stop + (len(heads[0].bias) if heads else 0)
        self._network = Network(fixed, threads, full_precision=full_precision)
        cells = [
            np.mgrid[0:side:stride, 0:side:stride][::-1].reshape(2, -1).T for stride in STRIDES
        ]
        self._strides = np.repeat(STRIDES, [len(some) for some in cells])[:, None]
        self._origins = np.tile(np.concatenate(cells), 7)
        self._origins[:, 2:4] = 0  # The extent is no point.

    def run(self, inputs: Iterable[Pixels]) -> list[Floats]:
        """An output for each input, with a line for each of its views."""
        return self._network.run(inputs)

    def rows(self, line: Floats) -> Points:
        """What one view shows, in its own pixels."""
        anchors = self._anchors(line)
        hits = (anchors[:, SCORE] > _FAINTEST).nonzero()[0]
        rows = anchors[hits].astype(np.float64)
        rows[:, EXTENT] = np.exp(rows[:, EXTENT])
        rows[:, GEOMETRY] = rows[:, GEOMETRY] * self._strides[hits] + self._origins[hits]
        return rows

    def best_scores(self, output: Floats) -> Floats:
        scores: Floats = self._anchors(output)[..., SCORE].max(axis=-1)
        return scores

    def features(self, output: Floats) -> Floats:
        """The mean activations over the middle of the views, if they are `pooled`."""
        features: Floats = output[:, len(self._strides) * self._columns :].mean(axis=0)
        return features

    def _anchors(self, output: Floats) -> Floats:
        anchors = output[..., : len(self._strides) * self._columns]
        return anchors.reshape(*output.shape[:-1], -1, self._columns)


def _join_outputs(graph: Graph, heads: Sequence[Linear], *, pooled: bool) -> Graph:
    """One output in place of twelve, each of which would cost a Python call."""
    openvino = import_openvino()
    ops = openvino.opset13
    views = graph.input().shape[0]
    tensors = {
        name: out for node in graph.get_ops() for out in node.outputs() for name in out.names
    }

    def own(name: str, stride: int) -> Graph:
        head = graph.output(f"{name}_{stride}").get_node().input_value(0)
        return ops.reshape(head, [views, -1, head.shape[2]], False)

    def anchors(level: int) -> Graph:
        stride = STRIDES[level]
        score = ops.sqrt(ops.multiply(own("cls", stride), own("obj", stride)))
        columns = [score, own("bbox", stride), own("kps", stride)]
        if heads:
            weights, bias = heads[level]
            kernels = np.split(np.ascontiguousarray(weights[:-1].T)[..., None, None], 2, axis=1)
            first, second = (
                ops.convolution(tensors[name], kernel.copy(), [1, 1], [0, 0], [0, 0], [1, 1])
                for name, kernel in zip(_FEATURE_MAPS[level], kernels, strict=True)
            )
            flat = ops.reshape(ops.add(first, second), [views, len(bias), -1], False)
            of_score = ops.multiply(ops.log(ops.clamp(score, _FAINTEST, 1)), weights[-1])
            columns.append(ops.add(ops.transpose(flat, [0, 2, 1]), ops.add(of_score, bias)))
        return ops.reshape(ops.concat(columns, 2), [views, -1], False)

    def middle(name: str) -> Graph:
        side = tensors[name].shape[2]
        part = ops.slice(tensors[name], [side // 4] * 2, [side - side // 4] * 2, [1, 1], [2, 3])
        return ops.reduce_mean(part, [2, 3])

    parts = [*map(anchors, range(len(STRIDES))), *map(middle, _POOLED_MAPS if pooled else ())]
    return openvino.Model([ops.concat(parts, 1)], graph.get_parameters())
