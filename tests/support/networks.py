"""Small generated ONNX networks, shaped like ArcFace's."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

POOL = 8


def network_weights(*, side=112, dimension=512, seed=0):
    inputs = 3 * (side // POOL) ** 2
    random = np.random.default_rng(seed)
    return (random.standard_normal((inputs, dimension)) / np.sqrt(inputs)).astype(np.float32)


def write_network(path, *, batch="n", side=112, dimension=512, seed=0, gain=1.0):
    """A random projection of the face's 8 x 8 block means, which does tell people apart."""
    weights = network_weights(side=side, dimension=dimension, seed=seed) * np.float32(gain)
    block = [POOL, POOL]
    graph = helper.make_graph(
        [
            helper.make_node("AveragePool", ["face"], ["means"], kernel_shape=block, strides=block),
            helper.make_node("Flatten", ["means"], ["row"]),
            helper.make_node("MatMul", ["row", "weights"], ["features"]),
        ],
        "small face network",
        [helper.make_tensor_value_info("face", TensorProto.FLOAT, [batch, 3, side, side])],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [batch, dimension])],
        [numpy_helper.from_array(weights, "weights")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path
