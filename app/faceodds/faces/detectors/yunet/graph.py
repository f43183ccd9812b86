"""YuNet's graph, rearranged to do the same sums in two thirds of the time."""

from collections.abc import Sequence

import numpy as np

from faceodds.faces.face import Floats
from faceodds.faces.runtime.core import import_openvino
from faceodds.faces.runtime.integer_layers import Node
from faceodds.faces.runtime.linear_maps import Linear
from faceodds.faces.runtime.network import Graph

STRIDES = (8, 16, 32)
# For each stride, two feature maps: the backbone's last, and the one that YuNet's own heads read.
_FEATURE_MAPS = (("214", "256"), ("223", "246"), ("232", "236"))
_POOLED_MAPS = ("214", "223", "236")
_OWN_HEADS = ("cls", "obj", "bbox", "kps")


def rearranged(
    graph: Graph, views: int, side: int, heads: Sequence[Linear], *, pooled: bool
) -> Graph:
    """From RGB views to one output, in place of twelve that would each cost a Python call.

    A view's line has each anchor's two logits and geometry, then each anchor's sums for
    `heads`, or else the `pooled` features.
    """
    openvino = import_openvino()
    ops = openvino.opset13
    graph = graph.clone()
    graph.reshape([views, 3, side, side])
    pixels = _take_rgb(graph, (views, side, side, 3))
    maps = {name: out for node in graph.get_ops() for out in node.outputs() for name in out.names}

    def middle(name: str) -> Node:
        span = maps[name].shape[2]
        part = ops.slice(maps[name], [span // 4] * 2, [span - span // 4] * 2, [1, 1], [2, 3])
        return ops.reduce_mean(part, [2, 3])

    def fitted(head: Linear, names: Sequence[str]) -> Node:
        kernels = np.split(head.weights[:-1].T[..., None, None], len(names), axis=1)
        return ops.add(*map(_pointwise, map(maps.get, names), kernels))

    levels = [
        _own_heads(graph, stride, maps[name])
        for stride, (_, name) in zip(STRIDES, _FEATURE_MAPS, strict=True)
    ]
    levels += map(fitted, heads, _FEATURE_MAPS)
    parts = [ops.reshape(ops.transpose(one, [0, 2, 3, 1]), [views, -1], False) for one in levels]
    parts += map(middle, _POOLED_MAPS if pooled else ())
    return openvino.Model([ops.concat(parts, 1)], [pixels])


def _take_rgb(graph: Graph, shape: tuple[int, ...]) -> Node:
    """Floats go straight to the first layer. Bytes would be rearranged three times on the way."""
    ops = import_openvino().opset13
    (first,) = (use.get_node() for use in graph.input().get_target_inputs())
    pixels = ops.parameter(shape, np.float32)
    first.set_argument(0, ops.transpose(pixels, [0, 3, 1, 2]).output(0))
    first.set_argument(1, ops.constant(_constant(first)[:, ::-1].copy()).output(0))
    return pixels


def _own_heads(graph: Graph, stride: int, features: Node) -> Node:
    """All four as one: a layer of 16 channels takes no longer than a layer of one."""
    ops = import_openvino().opset13
    layers = (_last_layers(graph.output(f"{name}_{stride}").get_node()) for name in _OWN_HEADS)
    across, first_bias, around, second_bias = map(np.concatenate, zip(*layers, strict=True))
    mixed = ops.add(
        _pointwise(features, across.reshape(len(first_bias), -1, 1, 1)), first_bias[:, None, None]
    )
    kernels = around.reshape(-1, 1, 1, 3, 3)
    spread = ops.group_convolution(mixed, kernels, [1, 1], [1, 1], [1, 1], [1, 1])
    return ops.add(spread, second_bias[:, None, None])


def _last_layers(node: Node) -> list[Floats]:
    """A head's weights, flat: a pointwise layer's and its bias, then a depthwise layer's."""
    weights: list[Floats] = []
    while node.get_type_name() != "Relu":
        if node.get_type_name() in ("Add", "Convolution", "GroupConvolution"):
            weights.insert(0, _constant(node).ravel())
        node = node.input_value(0).get_node()
    return weights


def _pointwise(features: Node, kernels: Floats) -> Node:
    ops = import_openvino().opset13
    return ops.convolution(features, kernels.copy(), [1, 1], [0, 0], [0, 0], [1, 1])


def _constant(node: Node) -> Floats:
    values: Floats = node.input_value(1).get_node().get_data()
    return values
