"""The YuNet detector at three fixed shapes, so that memory stays flat whatever the photo.

It answers in rows, one for each anchor that sees a face, with the columns named below.
"""

import cmath
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from faceodds.faces.alignment import MIRRORED, roll_of
from faceodds.faces.face import Detection, Floats, Pixels, Points
from faceodds.faces.images.exposure import brighten
from faceodds.faces.runtime.network import Graph, Network, import_openvino, read_graph, take_pixels

SCORE, CENTRE, EXTENT, LANDMARKS = 0, slice(1, 3), slice(3, 5), slice(5, 15)

_GLANCE_SIDE = 160
_TILE_SIDE = 320
_TILE_OVERLAP = 32
# The long sides of pictures that waste no part of a tile.
SCAN_SIDES = (_GLANCE_SIDE, *range(_TILE_SIDE, 2400, _TILE_SIDE - _TILE_OVERLAP))
# A close-up is seen twice: its middle as it is, and the whole of it shrunk and mirrored. The
# two err differently, so their mean is as good as that of six views that differ less.
CLOSE_UP_SIDE = 166
_VIEW_SIDE = 128
_VIEW_MARGIN = (CLOSE_UP_SIDE - _VIEW_SIDE) // 2
_VIEW_SHRINK = CLOSE_UP_SIDE / _VIEW_SIDE

_STRIDES = (8, 16, 32)
# Scores fall off below a face of this size, so a small face is given the benefit of the doubt.
LEAST_FACE = 22
_POSSIBLE = 0.3
_LIKELY = 0.5
_SAME_FACE_OVERLAP = 0.3
_FRONTAL_EYE_GAP = (0.55, 0.8)
_CLEAR_TILT = (math.radians(8), math.radians(16))
_MOST_TILT = math.radians(35)


class _View(NamedTuple):
    """Where the network's input lies in the picture that it was taken from."""

    left: float = 0
    top: float = 0
    scale: float = 1
    mirrored: bool = False


class YuNet:
    def __init__(self, onnx: bytes, threads: int, *, full_precision: bool) -> None:
        graph = _join_outputs(read_graph(onnx))

        def shape(side: int, *views: _View) -> _Shape:
            fixed = take_pixels(graph, (len(views), side, side), bgr=True)
            return _Shape(Network(fixed, threads, full_precision=full_precision), side, views)

        edge = (_VIEW_SHRINK - 1) / 2
        self._glance = shape(_GLANCE_SIDE, _View())
        self._tile = shape(_TILE_SIDE, _View())
        self._close_up = shape(
            _VIEW_SIDE,
            _View(_VIEW_MARGIN, _VIEW_MARGIN),
            _View(CLOSE_UP_SIDE - 1 - edge, edge, _VIEW_SHRINK, mirrored=True),
        )

    def scan(self, picture: Pixels) -> Points:
        """One row for each likely face in a picture of any size."""
        picture = brighten(picture)
        levels, shrink = [self._scan_level(picture)], 1
        while max(picture.shape) > _GLANCE_SIDE and min(picture.shape[:2]) > _STRIDES[0]:
            # One level sees faces of about 22 to 200 pixels, but a tile's edge may cut large ones.
            factor = 3 if max(picture.shape) > _TILE_SIDE else 2
            smaller = cv2.resize(picture, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
            picture, shrink = cast(Pixels, smaller), shrink * factor
            levels.append(self._scan_level(picture))
            levels[-1][:, 1:] *= shrink
        rows = np.concatenate(levels)
        rows = rows[(rows[:, SCORE] > _LIKELY) | (rows[:, EXTENT].max(axis=1) < LEAST_FACE + 2)]
        boxes = np.hstack([rows[:, CENTRE] - rows[:, EXTENT] / 2, rows[:, EXTENT]])
        best = cv2.dnn.NMSBoxes(boxes.tolist(), rows[:, SCORE].tolist(), 0, _SAME_FACE_OVERLAP)
        return cast(Points, rows[list(best)])

    def inspect(self, close_ups: Iterable[Pixels]) -> Iterator[Points]:
        """For each close-up, the rows of both its views."""
        return self._close_up.detect(_both_views(brighten(close_up)) for close_up in close_ups)

    def _scan_level(self, picture: Pixels) -> Points:
        height, width = picture.shape[:2]
        shape = self._glance if max(height, width) <= _GLANCE_SIDE else self._tile
        corners = [(x, y) for y in _starts(height, shape.side) for x in _starts(width, shape.side)]
        found = list(shape.detect(_cut(picture, x, y, shape.side) for x, y in corners))
        for corner, rows in zip(corners, found, strict=True):
            rows[:, CENTRE] += corner
            rows[:, LANDMARKS] += corner * 5
        return np.concatenate(found)


def to_detection(row: Points, to_photo: Points) -> Detection:
    """A row, given its true tilt and moved from its picture into the photo."""
    (cos, _, x), (sin, _, y) = to_photo.tolist()
    turn, shift = complex(cos, sin), complex(x, y)
    centre, extent, *points = row[1:].copy().view(np.complex128).tolist()
    pivot = sum(points) / len(points)
    tilt = cmath.rect(1, tilt_of(row) - roll_of(row[LANDMARKS].reshape(5, 2)))
    landmarks = np.array([((point - pivot) * tilt + pivot) * turn + shift for point in points])
    centre = centre * turn + shift
    width, height = extent.real * abs(turn), extent.imag * abs(turn)
    if abs(sin) > abs(cos):
        width, height = height, width
    return Detection(
        centre.real,
        centre.imag,
        width,
        height,
        float(row[SCORE]),
        landmarks.view(float).reshape(5, 2),
    )


def tilt_of(row: Points) -> float:
    """The head's roll in radians, clockwise, of which YuNet's landmarks show only a quarter.

    The weights come from turning photos by known angles. The estimate is noisy, so it is
    trusted only for a clear tilt, and not in a profile.
    """
    left_eye, right_eye, _, left_lip, right_lip = row[LANDMARKS].copy().view(np.complex128).tolist()
    eyes, lips = right_eye - left_eye, right_lip - left_lip
    down = (left_lip + right_lip - left_eye - right_eye) / 2
    length = abs(down) + 1e-6
    estimate = (3.5 * eyes.imag + lips.imag - 0.6 * down.real) / length
    shown = roll_of(row[LANDMARKS].reshape(5, 2))
    trust = _ramp(eyes.real / length, *_FRONTAL_EYE_GAP) * _ramp(abs(estimate), *_CLEAR_TILT)
    return float(shown + trust * (min(max(estimate, -_MOST_TILT), _MOST_TILT) - shown))


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


class _Shape:
    """The network at one input shape, and the tables that decode its output."""

    def __init__(self, network: Network, side: int, views: tuple[_View, ...]) -> None:
        self.side = side
        self._network = network
        gains, offsets, orders = [], [], []
        for stride in _STRIDES:
            for view in views:
                steps = np.array([-view.scale if view.mirrored else view.scale, view.scale])
                cells = np.mgrid[0:side:stride, 0:side:stride][::-1].reshape(2, -1).T
                offset = np.zeros((len(cells), 15))
                offset[:, 1:] = np.tile(cells * steps + (view.left, view.top), 7)
                offset[:, EXTENT] = 0
                gain = np.array([1, *np.tile(steps * stride, 7)])
                gain[EXTENT] = view.scale * stride
                points = MIRRORED if view.mirrored else range(5)
                order = [*range(5), *(5 + 2 * point + axis for point in points for axis in (0, 1))]
                offsets.append(offset)
                gains.append(np.broadcast_to(gain, offset.shape))
                orders.append(np.broadcast_to(order, offset.shape))
        self._gains, self._offsets, self._orders = map(np.concatenate, (gains, offsets, orders))

    def detect(self, inputs: Iterable[Pixels]) -> Iterator[Points]:
        return (self._decode(output[0]) for output in self._network.run(inputs))

    def _decode(self, output: Floats) -> Points:
        hits = (output[:, SCORE] > _POSSIBLE**2).nonzero()[0]
        raw = output[hits[:, None], self._orders[hits]]
        raw[:, SCORE] = np.sqrt(raw[:, SCORE])
        raw[:, EXTENT] = np.exp(raw[:, EXTENT])
        rows: Points = raw * self._gains[hits] + self._offsets[hits]
        return rows


def _both_views(close_up: Pixels) -> Pixels:
    views = np.empty((2, _VIEW_SIDE, _VIEW_SIDE, 3), np.uint8)
    views[0] = close_up[_VIEW_MARGIN:-_VIEW_MARGIN, _VIEW_MARGIN:-_VIEW_MARGIN]
    cv2.flip(cv2.resize(close_up, (_VIEW_SIDE, _VIEW_SIDE)), 1, views[1])
    return views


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
    gaps = -((side - length) // (side - _TILE_OVERLAP))
    return [(length - side) * n // gaps for n in range(gaps + 1)]


def _cut(picture: Pixels, x: int, y: int, side: int) -> Pixels:
    part = picture[max(y, 0) : y + side, max(x, 0) : x + side]
    if part.shape[:2] == (side, side):
        return part
    tile = np.zeros((side, side, 3), np.uint8)
    top, left = max(-y, 0), max(-x, 0)
    tile[top : top + part.shape[0], left : left + part.shape[1]] = part
    return tile
