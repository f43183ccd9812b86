"""Builds an OpenVINO graph from the layers of an ESP-DL file."""

from collections.abc import Sequence

import numpy as np

from faceodds.faces.alignment import ALIGNED_SIDE
from faceodds.faces.encoders.mbf.espdl import Layer, Tensor
from faceodds.faces.runtime.core import import_openvino
from faceodds.faces.runtime.integer_layers import Node
from faceodds.faces.runtime.network import Graph

_MIDDLE_LEVEL = np.float32(127.5)
_BYTE_LEVELS = 256
# What a byte spans, in the steps that the file gives for a layer's output. A PReLU's outputs lean
# to the positive side, and Espressif's own signed range would waste a third of its levels on them.
_SIGNED_RANGE, _RECTIFIED_RANGE = (-128, 127), (-48, 143.25)


def build_graph(layers: Sequence[Layer], *, integers: bool) -> Graph:
    """It takes one face as (1, 3, 112, 112) RGB levels from 0 to 255.

    With `integers`, the dense layers run on bytes. The depthwise ones would lose three times as
    much that way, and be no quicker.
    """
    openvino = import_openvino()
    ops = openvino.opset13
    face = ops.parameter([1, 3, ALIGNED_SIDE, ALIGNED_SIDE], np.float32)
    outputs = {layers[0].inputs[0]: ops.divide(ops.subtract(face, _MIDDLE_LEVEL), _MIDDLE_LEVEL)}
    ranges: dict[str, tuple[float, float]] = {}
    for layer in layers:
        source, *others = (outputs[name] for name in layer.inputs)
        low, high = _RECTIFIED_RANGE if layer.operation == "PRelu" else _SIGNED_RANGE
        ranges[layer.output] = (low * layer.step, high * layer.step)
        match layer.operation:
            case "Conv" | "Gemm":
                byte_range = ranges.get(layer.inputs[0]) if integers else None
                outputs[layer.output] = _convolved(source, layer, byte_range)
            case "PRelu":
                outputs[layer.output] = ops.prelu(source, _by_channel(layer.parameters[0]))
            case "Add":
                outputs[layer.output] = ops.add(source, *others)
            case "Transpose" | "Flatten":  # Channels are first already, and Gemm takes a map.
                outputs[layer.output], ranges[layer.output] = source, ranges[layer.inputs[0]]
            case unknown:
                raise ValueError(f"An ESP-DL layer of the kind {unknown} cannot be run.")
    return openvino.Model([outputs[layers[-1].output]], [face])


def _convolved(source: Node, layer: Layer, byte_range: tuple[float, float] | None) -> Node:
    ops = import_openvino().opset13
    kernels, bias = layer.parameters
    pads = layer.attributes.get("pads", [0] * 4)
    window = (layer.attributes.get("strides", [1, 1]), pads[:2], pads[2:], [1, 1])
    if layer.operation == "Gemm":  # As a convolution over the whole feature map.
        kernels = kernels._replace(levels=kernels.levels.reshape(-1, *tuple(source.shape)[1:]))
    if kernels.levels.shape[1] == 1:
        sums = ops.group_convolution(source, kernels.values[:, np.newaxis], *window)
    elif byte_range is None:
        sums = ops.convolution(source, kernels.values, *window)
    else:
        inputs = ops.fake_quantize(source, *map(np.float32, byte_range * 2), _BYTE_LEVELS)
        levels = ops.convert(ops.constant(kernels.levels), "f32")
        sums = ops.convolution(inputs, ops.multiply(levels, np.float32(kernels.step)), *window)
    return ops.add(sums, _by_channel(bias))


def _by_channel(tensor: Tensor) -> Node:
    return import_openvino().opset13.constant(tensor.values.reshape(1, -1, 1, 1))
