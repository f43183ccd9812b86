"""Is it a person's face, the right way up? YuNet's own score cannot say.

Dogs, ears and faces upside down score as much as a profile or a masked face does, but YuNet's
backbone tells them apart. This is a logistic regression on it, which `tools/fit_verifier` fits.
"""

from collections.abc import Callable

import numpy as np

from faceodds.faces.detectors.yunet.close_up import CloseUp
from faceodds.faces.face import Floats
from faceodds.faces.runtime.linear_maps import SHIPPED_FOLDER, read_maps

# The log odds that a close-up shows a face.
Verifier = Callable[[CloseUp], float]
VERIFIER_FILE = SHIPPED_FOLDER / "verifier.npz"


def evidence_in(close_up: CloseUp) -> Floats:
    return np.append(close_up.features, np.float32(close_up.face.confidence))


def load_verifier() -> Verifier:
    (regression,) = read_maps(VERIFIER_FILE)[0].values()
    return lambda close_up: regression.apply(evidence_in(close_up)).item()
