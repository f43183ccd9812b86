"""Every encoder, and the published weights that it needs. A new one is a module and an entry here.

Nothing heavy is imported until an encoder is asked for.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from faceodds.errors import SetupError
from faceodds.faces.runtime.weights import HubWeights, Weights

if TYPE_CHECKING:
    from faceodds.faces.pipeline import Pipeline

YUNET = HubWeights(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar_int8bq.onnx",
    122_489,
    "49f000ec501fef24739071fc7e68267d32209045b6822c0c72dce1da25726f10",
)
SFACE = HubWeights(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    10_667_852,
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
MBF = Weights(
    "https://github.com/espressif/esp-dl/raw/12c0616/models/human_face_recognition/models/p4",
    "human_face_feat_mbf_s8_v1.espdl",
    3_522_832,
    "0cd2629f7111b821f419531d0d3ff33d81018391fa57039acd1022a4531cfd48",
)


class Entry(NamedTuple):
    """`module` lies in this package, and has a function `load(LoadOptions) -> Pipeline`."""

    module: str
    weights: tuple[Weights, ...] = ()


DEFAULT_ENCODER = "sface"
USER_NETWORK = "onnx"
# Of those with a shipped model, the strongest comes first.
ENCODERS = {
    "mbf": Entry("mbf.encoder", (YUNET, MBF)),
    "sface": Entry("sface", (YUNET, SFACE)),
    "builtin": Entry("builtin.encoder"),
    "pixels": Entry("pixels"),
    USER_NETWORK: Entry("user_network", (YUNET,)),
}


def weights_of(encoder: str) -> tuple[Weights, ...]:
    return ENCODERS[encoder].weights if encoder in ENCODERS else ()


@dataclass(frozen=True)
class LoadOptions:
    weights_dir: Path | None
    network: Path | None  # the file that `onnx` runs
    threads: int  # how many will call the pipeline at once
    full_precision: bool  # keep to f32, where bf16 or integers would be quicker


def load_pipeline(
    name: str,
    *,
    weights_dir: Path | None = None,
    network: Path | None = None,
    threads: int = 1,
    full_precision: bool = False,
) -> "Pipeline":
    if name not in ENCODERS:
        raise SetupError(
            "unknown_encoder", f"There is no encoder {name!r}. Choose from {', '.join(ENCODERS)}."
        )
    module = import_module(f"{__package__}.{ENCODERS[name].module}")
    pipeline: Pipeline = module.load(LoadOptions(weights_dir, network, threads, full_precision))
    return pipeline
