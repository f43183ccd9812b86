"""Fitting the projection: each space's descriptors learn to predict SFace's embedding."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import linalg

from faceodds.faces.builtin.arrays import Linear
from faceodds.faces.builtin.descriptors import TINTS, describe
from faceodds.faces.builtin.landmarks import find_landmarks
from faceodds.faces.face import Floats
from faceodds.faces.photo import open_photo
from faceodds.offline.fit_builtin.lessons import Lesson
from faceodds.offline.fit_builtin.regression import fit_ridge

_SPACES = ("shape", "texture", "colour")
_WIDTH, _RIDGE = 112, 1.5
_LIGHTNESS_WIDTH, _LIGHTNESS_RIDGE = 10, 10.0
_TINT_SCALE = 3.0


def describe_lessons(lessons: Iterable[Lesson], finder: Mapping[str, Linear]) -> dict[str, Floats]:
    """On our own landmarks, so that the projection learns to bear their errors."""
    rows = []
    for lesson in lessons:
        photo = open_photo(lesson.photo)
        rows.append(describe(photo, find_landmarks(finder, photo, lesson.landmarks)[0]))
    return {space: np.array([row.pop(space) for row in rows]) for space in _SPACES}


def fit_projections(
    lessons: Sequence[Lesson], descriptors: Mapping[str, Floats]
) -> dict[str, Linear]:
    targets = _targets(lessons)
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


def _targets(lessons: Sequence[Lesson]) -> Floats:
    """Halfway between a photo's embedding and its person's mean, which is the less noisy."""
    embeddings = np.array([lesson.embedding for lesson in lessons])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    _, people, counts = np.unique(
        [lesson.person for lesson in lessons], return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(counts), embeddings.shape[1]))
    np.add.at(sums, people, embeddings)
    targets = embeddings + (sums / counts[:, np.newaxis])[people]
    return np.asarray(10 * (targets - targets.mean(axis=0)), np.float32)
