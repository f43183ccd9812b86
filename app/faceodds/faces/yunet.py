"""The YuNet detector at a few fixed shapes, so that memory stays flat whatever the photo."""

from collections.abc import Iterable, Iterator
from typing import cast

import cv2
import numpy as np

from faceodds.faces.alignment import MIRRORED
from faceodds.faces.face import Floats, Pixels, Points
from faceodds.faces.network import Graph, Network, import_openvino, read_graph, take_pixels

GLANCE_SIDE = 160
CLOSE_UP_SIDE = 160
TILE_SIDE = 320
TILE_OVERLAP = 32
_STRIDES = (8, 16, 32)
_LEAST_SCORE = 0.4
# The columns of a row of detections.
SCORE, CENTRE, EXTENT, LANDMARKS = 0, slice(1, 3), slice(3, 5), slice(5, 15)


class YuNet:
    def __init__(self, onnx: bytes, threads: int, *, full_precision: bool) -> None:
        graph = _join_outputs(read_graph(onnx))
        self._glance = _Shape(graph, 1, GLANCE_SIDE, threads, full_precision)
        self._tile = _Shape(graph, 1, TILE_SIDE, threads, full_precision)
        self._close_up = _Shape(graph, 2, CLOSE_UP_SIDE, threads, full_precision)

    def scan(self, picture: Pixels) -> Points:
        """A row for each anchor that sees a face in a picture of any size."""
        height, width = picture.shape[:2]
        shape = self._glance if max(height, width) <= GLANCE_SIDE else self._tile
        corners = [(x, y) for y in _starts(height, shape.side) for x in _starts(width, shape.side)]
        tiles = (_cut(picture, x, y, shape.side) for x, y in corners)
        found = []
        for corner, rows in zip(corners, shape.detect(tiles), strict=True):
            rows[:, CENTRE] += corner
            rows[:, LANDMARKS] += corner * 5
            found.append(rows)
        return np.concatenate(found)

    def inspect(self, close_ups: Iterable[Pixels]) -> Iterator[Points]:
        """For each close-up, the rows from it and from its mirror image, mirrored back."""
        pairs = (np.stack([close_up, cv2.flip(close_up, 1)]) for close_up in close_ups)
        return self._close_up.detect(pairs)


class _Shape:
    """The network for one square picture or, with a count of two, for it and its mirror image."""

    def __init__(
        self, graph: Graph, count: int, side: int, threads: int, full_precision: bool
    ) -> None:
        self.side = side
        graph = take_pixels(graph, (count, side, side), bgr=True)
        self._network = Network(graph, threads, full_precision=full_precision)
        self._anchors = np.array(
            [
                (x, y, stride, mirrored)
                for stride in _STRIDES
                for mirrored in range(count)
                for y in range(0, side, stride)
                for x in range(0, side, stride)
            ],
            np.float64,
        )
        self._mirror_columns = [
            0,
            1,
            2,
            3,
            4,
            *(5 + 2 * n + axis for n in MIRRORED for axis in (0, 1)),
        ]

    def detect(self, pictures: Iterable[Pixels]) -> Iterator[Points]:
        return (self._decode(output[0]) for output in self._network.run(pictures))

    def _decode(self, output: Floats) -> Points:
        hits = np.flatnonzero(output[:, SCORE] > _LEAST_SCORE**2)
        raw, anchors = output[hits], self._anchors[hits]
        rows = raw * anchors[:, 2:3]
        rows[:, 1::2] += anchors[:, 0:1]
        rows[:, 2::2] += anchors[:, 1:2]
        rows[:, SCORE] = np.sqrt(raw[:, SCORE])
        mirrored = anchors[:, 3] > 0
        if mirrored.any():
            flipped = rows[mirrored][:, self._mirror_columns]
            flipped[:, 1::2] = self.side - 1 - flipped[:, 1::2]
            rows[mirrored] = flipped
        rows[:, EXTENT] = np.exp(raw[:, EXTENT]) * anchors[:, 2:3]
        return cast(Points, rows)


def _join_outputs(graph: Graph) -> Graph:
    """One (1, anchors, 15) output in place of twelve, each of which would cost a Python call."""
    openvino = import_openvino()
    ops = openvino.opset13

    def joined(name: str) -> Graph:
        results = (graph.output(f"{name}_{stride}").get_node() for stride in _STRIDES)
        return ops.concat([result.input_value(0) for result in results], 1)

    columns = [ops.multiply(joined("cls"), joined("obj")), joined("bbox"), joined("kps")]
    return openvino.Model([ops.concat(columns, 2)], graph.get_parameters())


def _starts(length: int, side: int) -> list[int]:
    """Where tiles begin: one in the middle, or as few as overlap enough, evenly spread."""
    if length <= side:
        return [(length - side) // 2]
    gaps = -((side - length) // (side - TILE_OVERLAP))
    return [(length - side) * n // gaps for n in range(gaps + 1)]


def _cut(picture: Pixels, x: int, y: int, side: int) -> Pixels:
    part = picture[max(y, 0) : y + side, max(x, 0) : x + side]
    if part.shape[:2] == (side, side):
        return part
    tile = np.zeros((side, side, 3), np.uint8)
    top, left = max(-y, 0), max(-x, 0)
    tile[top : top + part.shape[0], left : left + part.shape[1]] = part
    return tile
