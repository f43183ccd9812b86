"""Neural networks on OpenVINO."""

import platform
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from queue import Empty, LifoQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceodds.defaults import DEFAULT_DEVICE
from faceodds.errors import SetupError
from faceodds.faces.face import Floats
from faceodds.faces.runtime.core import import_openvino, shared_core
from faceodds.faces.runtime.placement import Placement, current_placement
from faceodds.faces.runtime.saved_networks import SavedNetworks, trial_input
from faceodds.process.allowance import current_allowance
from faceodds.process.cores import is_only_job

# An openvino.Model; the library is untyped.
Graph = Any
# A network with one stream runs on the caller's thread, which makes a photo a tenth faster. Each
# such copy has its own weights, so more threads than this share one copy with many streams.
_MOST_COPIES = 2
_MOST_THREADS_FOR_ONE_INPUT = 4


@cache
def has_bf16() -> bool:
    return "BF16" in shared_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def float_type(*, full_precision: bool) -> str:
    return "bf16" if has_bf16() and not full_precision else "f32"


def encoder_arithmetic(*, full_precision: bool) -> str:
    """bf16 is already twice as quick as f32, and closer to it than integers are."""
    if platform.machine() in ("x86_64", "AMD64") and not (full_precision or has_bf16()):
        return "int8"
    return float_type(full_precision=full_precision)


def read_graph(onnx: bytes) -> Graph:
    openvino = import_openvino()
    try:
        graph = shared_core().read_model(onnx)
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


def take_pixels(graph: Graph, shape: tuple[int, int, int]) -> Graph:
    """A copy of a float NCHW graph that takes (n, height, width) RGB pixels as bytes."""
    openvino = import_openvino()
    count, height, width = shape
    graph = graph.clone()
    graph.reshape([count, 3, height, width])
    steps = openvino.preprocess.PrePostProcessor(graph)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    return steps.build()


class Network:
    """A graph of one fixed-shape input and one output, which `threads` threads can run at once.

    Arithmetic is bf16 where the processor has it, unless `full_precision`. A `heavy` network gets
    one more copy, which spreads a lone request's input over several cores.
    """

    def __init__(
        self, graph: Graph, threads: int, *, full_precision: bool = False, heavy: bool = False
    ) -> None:
        placement = current_placement()
        compile_with = _compiler(graph, placement)
        on_processor = placement.device == DEFAULT_DEVICE
        streams = 1 if on_processor and threads <= _MOST_COPIES else threads
        settings: dict[str, object] = {"INFERENCE_PRECISION_HINT": "f32"}
        if on_processor:
            settings = {
                "INFERENCE_PRECISION_HINT": float_type(full_precision=full_precision),
                "NUM_STREAMS": streams,
                "INFERENCE_NUM_THREADS": streams,
                "ENABLE_CPU_PINNING": False,
                "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,  # Compressed weights must not cost precision.
            }
        # The lane used last is the likeliest to have its weights in the processor's cache.
        self._idle: LifoQueue[_Lane] = LifoQueue()
        for _ in range(threads // streams):
            compiled = compile_with(settings)
            for _ in range(streams):
                self._idle.put(_Lane(compiled))
        self._wide: LifoQueue[_Lane] = LifoQueue()
        if heavy and on_processor and threads > 1:
            cores = min(threads, _MOST_THREADS_FOR_ONE_INPUT)
            settings |= {"NUM_STREAMS": 1, "INFERENCE_NUM_THREADS": cores}
            wide = _Lane(compile_with(settings))
            # Answers must not depend on the load, and threads may split a sum differently.
            trial = trial_input(graph)
            if np.array_equal(wide.infer(trial), self.run([trial])[0]):
                self._wide.put(wide)

    def run(self, inputs: Iterable[NDArray[Any]]) -> list[Floats]:
        """An output for each input. Several inputs spread over the lanes that are idle."""
        remaining = current_allowance().while_wanted(inputs)
        first = list(islice(remaining, 2))
        if len(first) != 1:
            return self._spread(chain(first, remaining))
        lanes = self._wide if is_only_job() and not self._wide.empty() else self._idle
        lane = lanes.get()
        try:
            return [lane.infer(first[0])]
        finally:
            lanes.put(lane)

    def _spread(self, inputs: Iterable[NDArray[Any]]) -> list[Floats]:
        outputs = []
        running: deque[_Lane] = deque()
        try:
            for values in inputs:
                try:
                    # Waiting for one lane while holding another could deadlock.
                    running.append(self._idle.get(block=not running))
                except Empty:
                    outputs.append(running[0].finish())
                    running.rotate(-1)
                running[-1].start(values)
            while running:
                outputs.append(running[0].finish())
                self._idle.put(running.popleft())
        finally:
            for lane in running:
                with suppress(RuntimeError):  # An error is already on its way out.
                    lane.finish()
                self._idle.put(lane)
        return outputs


def _compiler(graph: Graph, placement: Placement) -> Callable[[Mapping[str, object]], Any]:
    core, (device, folder) = shared_core(), placement
    if folder is None:
        return partial(core.compile_model, graph, device)
    return SavedNetworks(graph, device, folder).compile


class _Lane:
    """An inference request, with its buffers looked up once."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self._input: NDArray[Any] = self._request.get_input_tensor().data
        self._output: Floats = self._request.get_output_tensor(0).data

    def infer(self, values: NDArray[Any]) -> Floats:
        self._input[...] = values
        self._request.infer(share_outputs=True)
        return self._output.copy()

    def start(self, values: NDArray[Any]) -> None:
        self._input[...] = values
        self._request.start_async()

    def finish(self) -> Floats:
        self._request.wait()
        return self._output.copy()
