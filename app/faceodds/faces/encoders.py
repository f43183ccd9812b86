"""The encoders by name. Each is imported only when it is asked for, as some are slow to import."""

from pathlib import Path
from typing import TYPE_CHECKING

from faceodds.errors import SetupError

if TYPE_CHECKING:
    from faceodds.faces.pipeline import Pipeline

ENCODER_NAMES = ("sface", "builtin", "pixels", "onnx")


def load_pipeline(
    name: str,
    *,
    weights_dir: Path | None = None,
    network: Path | None = None,
    threads: int = 1,
    full_precision: bool = False,
) -> "Pipeline":
    """`network` is the file that `onnx` runs; `threads` is how many will call it at once."""
    match name:
        case "sface":
            from faceodds.faces.sface import load_sface

            return load_sface(weights_dir, threads, full_precision=full_precision)
        case "builtin":
            from faceodds.faces.builtin.parts import load_builtin

            return load_builtin()
        case "pixels":
            from faceodds.faces.pixels import load_pixels

            return load_pixels()
        case "onnx":
            from faceodds.faces.user_network import load_user_network

            if network is None:
                raise SetupError("bad_network", "The onnx encoder needs the file of a network.")
            return load_user_network(network, weights_dir, threads)
    raise SetupError(
        "unknown_encoder", f"There is no encoder {name!r}. Choose from {', '.join(ENCODER_NAMES)}."
    )
