"""Reads a network from Espressif's ESP-DL format: a FlatBuffer that is shaped like ONNX.

It covers what their MobileFaceNet uses. A FlatBuffer is read without checks, so check the file's
hash first. The field numbers are those of `espdl.fbs` in github.com/espressif/esp-dl.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table
from numpy.typing import NDArray

from faceodds.faces.face import Floats

_HEADER_BYTES = 16
_MODEL_GRAPH = 7
_GRAPH_NODES, _GRAPH_TENSORS, _GRAPH_VALUES = 0, 2, 6
_NODE_INPUTS, _NODE_OUTPUTS, _NODE_OPERATION, _NODE_ATTRIBUTES = 0, 1, 3, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_INTEGERS = 0, 11
_TENSOR_SHAPE, _TENSOR_TYPE, _TENSOR_NAME, _TENSOR_BYTES, _TENSOR_EXPONENTS = 0, 1, 6, 8, 13
_VALUE_NAME, _VALUE_EXPONENTS = 0, 3
_TYPES = {3: "i1", 6: "<i4"}
# A kernel's output channels are stored in blocks of this many.
_BLOCK = 16

Levels = NDArray[np.signedinteger]


class Tensor(NamedTuple):
    levels: Levels
    step: float

    @property
    def values(self) -> Floats:
        return (self.levels * self.step).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Layer:
    operation: str  # as ONNX names it
    inputs: list[str]  # the outputs of earlier layers, or the network's input
    output: str
    parameters: list[Tensor]  # Kernels are (outputs, inputs of a group, height, width).
    attributes: dict[str, list[int]]
    step: float  # of the signed bytes in which Espressif's chips hold the output


def read_layers(content: bytes) -> list[Layer]:
    """In the order in which they run."""
    graph = _Record.at(content, _HEADER_BYTES).record(_MODEL_GRAPH)
    tensors = {one.text(_TENSOR_NAME): one for one in graph.records(_GRAPH_TENSORS)}
    values = {one.text(_VALUE_NAME): one for one in graph.records(_GRAPH_VALUES)}
    layers = []
    for node in graph.records(_GRAPH_NODES):
        inputs, (output,) = node.texts(_NODE_INPUTS), node.texts(_NODE_OUTPUTS)
        (exponent,) = values[output].integers(_VALUE_EXPONENTS)
        layer = Layer(
            operation=node.text(_NODE_OPERATION),
            inputs=[name for name in inputs if name not in tensors],
            output=output,
            parameters=[_tensor(tensors[name]) for name in inputs if name in tensors],
            attributes={
                attribute.text(_ATTRIBUTE_NAME): attribute.integers(_ATTRIBUTE_INTEGERS)
                for attribute in node.records(_NODE_ATTRIBUTES)
            },
            step=2.0**exponent,
        )
        layers.append(layer)
    return layers


def _tensor(tensor: "_Record") -> Tensor:
    shape, (exponent,) = tensor.integers(_TENSOR_SHAPE), tensor.integers(_TENSOR_EXPONENTS)
    levels = tensor.array(_TENSOR_BYTES, _TYPES[tensor.integer(_TENSOR_TYPE)], math.prod(shape))
    return Tensor(_kernels(levels, *shape) if len(shape) == 4 else levels, 2.0**exponent)


def _kernels(levels: Levels, height: int, width: int, inputs: int, outputs: int) -> Levels:
    if outputs == 1:  # Depthwise: the third number counts the channels.
        inputs, outputs = outputs, inputs
    blocks = levels.reshape(outputs // _BLOCK, height, width, inputs, _BLOCK)
    return blocks.transpose(0, 4, 3, 1, 2).copy().reshape(outputs, inputs, height, width)


class _Record:
    """A FlatBuffers table, read by field number."""

    def __init__(self, content: bytes, position: int) -> None:
        self._content, self._table = content, Table(content, position)

    @classmethod
    def at(cls, content: bytes, reference: int) -> "_Record":
        return cls(content, Table(content, 0).Indirect(reference))

    def record(self, field: int) -> "_Record":
        return self.at(self._content, self._table.Pos + self._offset(field))

    def records(self, field: int) -> list["_Record"]:
        return [self.at(self._content, reference) for reference in self._references(field)]

    def text(self, field: int) -> str:
        return self._text_at(self._table.Pos + self._offset(field))

    def texts(self, field: int) -> list[str]:
        return [self._text_at(reference) for reference in self._references(field)]

    def integer(self, field: int) -> int:
        return int(self._table.Get(number_types.Int32Flags, self._table.Pos + self._offset(field)))

    def integers(self, field: int) -> list[int]:
        count = self._length(field)
        return self.array(field, "<i8", count).tolist() if count else []

    def array(self, field: int, dtype: str, count: int) -> Levels:
        return np.frombuffer(self._content, dtype, count, self._table.Vector(self._offset(field)))

    def _text_at(self, reference: int) -> str:
        return str(self._table.String(reference), "utf-8")

    def _references(self, field: int) -> list[int]:
        offset, width = self._offset(field), number_types.UOffsetTFlags.bytewidth
        return [self._table.Vector(offset) + width * n for n in range(self._length(field))]

    def _length(self, field: int) -> int:
        offset = self._offset(field)
        return int(self._table.VectorLen(offset)) if offset else 0

    def _offset(self, field: int) -> int:
        """From the table's start, or 0 if the field is absent. Two sizes lead the field list."""
        return int(self._table.Offset(number_types.VOffsetTFlags.bytewidth * (2 + field)))
