"""OpenVINO itself, and its devices. The rest of the package imports it only through here."""

import sys
import threading
from functools import cache
from types import ModuleType
from typing import Any

from faceodds.defaults import DEFAULT_DEVICE
from faceodds.errors import SetupError

_making_core = threading.Lock()


def import_openvino() -> ModuleType:
    # Importing its model converter reports to an analytics service and writes to the home folder.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino
    import openvino.opset13
    import openvino.passes
    import openvino.preprocess

    return openvino  # type: ignore[no-any-return]


def shared_core() -> Any:
    """One for the process: the end of a Core frees what an exiting thread may still use."""
    with _making_core:
        return _core()


@cache
def _core() -> Any:
    openvino = import_openvino()
    # The binding's first conversion to NumPy deadlocks if two threads make it together.
    _ = openvino.Tensor(openvino.Type.f32, [1]).data
    return openvino.Core()


def check_device(device: str) -> None:
    if device == DEFAULT_DEVICE:  # Looking for others would load their drivers.
        return
    found = shared_core().available_devices
    # Where there are two, OpenVINO lists GPU.0 and GPU.1, and takes GPU for the first.
    if device not in found and f"{device}.0" not in found:
        raise SetupError(
            "no_device",
            f"OpenVINO finds no device {device} here, only {', '.join(found)}. An Intel GPU needs "
            "Intel's compute runtime, and on Linux access to /dev/dri. Or leave out --device.",
        )
