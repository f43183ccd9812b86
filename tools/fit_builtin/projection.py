"""Fitting the projection: each space's descriptors learn to predict SFace's embedding."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import linalg

from faceodds.faces.detectors.cascade.landmarks import find_landmarks
from faceodds.faces.encoders.builtin.descriptors import TINTS, describe
from faceodds.faces.face import Floats
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.linear_maps import Linear
from tools.fit_builtin.regression import fit_ridge
from tools.fit_builtin.teacher_labels import TeacherLabel

_SPACES = ("shape", "texture", "colour")
_WIDTH, _RIDGE = 112, 1.5
_LIGHTNESS_WIDTH, _LIGHTNESS_RIDGE = 10, 10.0
_TINT_SCALE = 3.0


def describe_labelled(
    labels: Iterable[TeacherLabel], detector: Mapping[str, Linear]
) -> dict[str, Floats]:
    """On our own landmarks, so that the projection learns to bear their errors."""
    rows = []
    for labelled in labels:
        photo = open_photo(labelled.photo)
        rows.append(describe(photo, find_landmarks(detector, photo, labelled.landmarks)[0]))
    return {space: np.array([row.pop(space) for row in rows]) for space in _SPACES}


def fit_projections(
    labels: Sequence[TeacherLabel], descriptors: Mapping[str, Floats]
) -> dict[str, Linear]:
    targets = _targets(labels)
    lightness = _fit(descriptors["colour"][:, :-TINTS], targets, _LIGHTNESS_WIDTH, _LIGHTNESS_RIDGE)
    # Tints pass through unlearned, so that grey training photos will do.
    colour = Linear(
        linalg.block_diag(lightness.weights, _TINT_SCALE * np.eye(TINTS, dtype=np.float32)),
        np.pad(lightness.bias, (0, TINTS)),
    )
    return {
        "shape": _fit(descriptors["shape"], targets, _WIDTH, _RIDGE),
        "texture": _fit(descriptors["texture"], targets, _WIDTH, _RIDGE),
        "colour": colour,
    }


def _fit(descriptors: Floats, targets: Floats, width: int, ridge: float) -> Linear:
    """Predicts the directions in which the targets vary most with the descriptors."""
    axes = np.linalg.svd(descriptors.T @ targets, full_matrices=False).Vh[:width]
    return fit_ridge(descriptors, targets @ axes.T, ridge)


def _targets(labels: Sequence[TeacherLabel]) -> Floats:
    """Halfway between a photo's embedding and its person's mean, which is the less noisy."""
    embeddings = np.array([labelled.embedding for labelled in labels])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    _, people, counts = np.unique(
        [labelled.person for labelled in labels], return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(counts), embeddings.shape[1]))
    np.add.at(sums, people, embeddings)
    targets = embeddings + (sums / counts[:, np.newaxis])[people]
    return np.asarray(10 * (targets - targets.mean(axis=0)), np.float32)
