"""Runs SFace's dense layers, which are nine tenths of its work, on 8-bit integers.

One range for a whole layer loses too much. Here each channel has its own, read from the batch
normalisation before it, so no sample photos are needed. The ranges are folded into the weights.
"""

from typing import Any

import numpy as np

from faceodds.faces.face import Floats
from faceodds.faces.runtime.core import import_openvino
from faceodds.faces.runtime.network import Graph

# An openvino.Node or one of its outputs.
Node = Any
# A channel's range, in its standard deviations: their tails are long.
_REACH = 10
_INPUT_STEPS, _LARGEST_WEIGHT = 255, 127


def use_integers(graph: Graph) -> Graph:
    """Changes the graph in place."""
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Convolution" and _constant(node, 1).shape[2:] == (1, 1):
            activation = _before(node)
            ends = _range_of(_before(activation))
            # A PReLU's slope may be negative, and then its lowest output is at zero.
            ends = np.vstack([ends, np.clip(0, *ends)])
            ends = np.where(ends > 0, ends, ends * _constant(activation, 1).ravel())
            _replace(node, _convolved(activation, ends, _constant(node, 1)))
        elif node.get_type_name() == "MatMul":
            # As a convolution over the whole feature map, it is several times quicker.
            features, weights = _before(_before(node)), _constant(node, 1)
            kernels = weights.reshape(len(weights), *tuple(features.shape)[1:])
            outputs = _convolved(features, _range_of(features), kernels)
            _replace(node, import_openvino().opset13.reshape(outputs, [1, -1], False))
    return graph


def compress_last_layer(graph: Graph) -> Graph:
    """Only stores two thirds of the weights as bytes: 20 MB less a copy, for 1e-5 of a cosine."""
    (layer,) = (node for node in graph.get_ops() if node.get_type_name() == "MatMul")
    layer.input(1).replace_source_output(_as_bytes(_constant(layer, 1))[0].output(0))
    return graph


def _as_bytes(weights: Floats) -> tuple[Node, Floats]:
    """A node that holds them as bytes, with a scale for each output, and the values it gives."""
    ops = import_openvino().opset13
    inputs = tuple(range(1, weights.ndim))
    scales = np.abs(weights).max(axis=inputs, keepdims=True) / _LARGEST_WEIGHT
    levels = np.rint(weights / scales)
    stored = ops.convert(ops.constant(levels.astype(np.int8)), "f32")
    return ops.multiply(stored, scales), levels * scales


def _convolved(source: Node, ends: Floats, kernels: Floats) -> Node:
    """`ends` has values of each channel that span its range. There must be no padding."""
    ops = import_openvino().opset13

    def by_channel(values: Floats | float) -> Node:
        return ops.constant(np.reshape(values, (1, -1, 1, 1)).astype(np.float32))

    steps = np.ptp(ends, axis=0) / _INPUT_STEPS
    low = np.rint(ends.min(axis=0) / steps) * steps
    limits = map(by_channel, (low, low + _INPUT_STEPS * steps, 0, _INPUT_STEPS))
    inputs = ops.fake_quantize(source, *limits, _INPUT_STEPS + 1)

    weights, rounded = _as_bytes((kernels * steps[:, None, None]).astype(np.float32))
    offsets = rounded.sum(axis=(2, 3)) @ (low / steps)
    outputs = ops.convolution(inputs, weights, [1, 1], [0, 0], [0, 0], [1, 1])
    return ops.add(outputs, by_channel(offsets))


def _range_of(normalisation: Node) -> Floats:
    spread, mean = _REACH * np.abs(_constant(normalisation, 1)), _constant(normalisation, 2)
    return np.array([mean - spread, mean + spread])


def _replace(node: Node, replacement: Node) -> None:
    node.output(0).replace(replacement.output(0))


def _before(node: Node) -> Node:
    return node.input_value(0).get_node()


def _constant(node: Node, place: int) -> Floats:
    values: Floats = node.input_value(place).get_node().get_data()
    return values
