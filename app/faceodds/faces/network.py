"""Neural networks on OpenVINO. The rest of the package imports it only through here."""

import sys
from collections import deque
from collections.abc import Iterable
from itertools import chain, islice
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any, Self

from numpy.typing import NDArray

from faceodds.errors import SetupError
from faceodds.faces.face import Floats

# An openvino.Model; the library is untyped.
Graph = Any


def import_openvino() -> ModuleType:
    # Importing its model converter reports to an analytics service and writes to the home folder.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino
    import openvino.opset13
    import openvino.passes
    import openvino.preprocess

    return openvino  # type: ignore[no-any-return]


def read_graph(onnx: bytes) -> Graph:
    openvino = import_openvino()
    try:
        graph = openvino.Core().read_model(onnx)
    except RuntimeError as error:
        raise SetupError("bad_network", "The file is not an ONNX network that can run.") from error
    # Some exporters list weights as inputs too.
    for parameter in graph.get_parameters():
        if not parameter.output(0).get_target_inputs():
            graph.remove_parameter(parameter)
    # Dequantise the weights now. Left to the CPU plugin (2026.5), it takes three times as long
    # and, with more than one stream, leaves them corrupt.
    passes = openvino.passes.Manager()
    passes.register_pass(openvino.passes.ConstantFolding())
    passes.run_passes(graph)
    return graph


def take_pixels(graph: Graph, shape: tuple[int, int, int], *, bgr: bool = False) -> Graph:
    """A copy of a float NCHW graph that takes (n, height, width) RGB pixels as bytes."""
    openvino = import_openvino()
    count, height, width = shape
    graph = graph.clone()
    graph.reshape([count, 3, height, width])
    steps = openvino.preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    if bgr:
        steps.input().preprocess().reverse_channels()
    return steps.build()


class Network:
    """A graph of one fixed-shape input and one output, which `threads` threads can run at once.

    They share one copy of the weights. Arithmetic is bf16 where the processor has it, unless
    `full_precision`.
    """

    def __init__(self, graph: Graph, threads: int, *, full_precision: bool = False) -> None:
        core = import_openvino().Core()
        has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if has_bf16 and not full_precision else "f32",
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        self._compiled = core.compile_model(graph, "CPU", settings)
        self._threads = threads
        self._idle: SimpleQueue[_Request] = SimpleQueue()

    def run(self, inputs: Iterable[NDArray[Any]]) -> list[Floats]:
        """An output for each input. Several inputs spread over the threads that are free."""
        requests = map(self._load, inputs)
        first = list(islice(requests, 2))
        if len(first) == 1:  # Nothing to spread; with one thread, this saves waking another.
            first[0].infer()
            return [self._unload(first[0])]
        outputs: list[Floats] = []
        running: deque[_Request] = deque()
        for request in chain(first, requests):
            request.start()
            running.append(request)
            # One more than can run, so that no thread waits for Python.
            if len(running) > self._threads:
                outputs.append(self._unload(running.popleft().waited()))
        return outputs + [self._unload(request.waited()) for request in running]

    def _load(self, values: NDArray[Any]) -> "_Request":
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = _Request(self._compiled)
        request.input[...] = values
        return request

    def _unload(self, request: "_Request") -> Floats:
        output = request.output.copy()
        self._idle.put(request)
        return output


class _Request:
    """An inference request with its buffers looked up once."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self.input: NDArray[Any] = self._request.get_input_tensor().data
        self.output: Floats = self._request.get_output_tensor(0).data

    def infer(self) -> None:
        self._request.infer(share_outputs=True)

    def start(self) -> None:
        self._request.start_async()

    def waited(self) -> Self:
        self._request.wait()
        return self
