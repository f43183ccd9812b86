"""Fitting the landmark regressors."""

import cmath
from collections.abc import Sequence

import numpy as np

from faceodds.faces.alignment import TEMPLATE, fit_similarity, similarity, transform
from faceodds.faces.detectors.cascade.landmarks import (
    STAGES,
    close_up,
    transform_back,
)
from faceodds.faces.face import Points
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.linear_maps import Linear
from tools.fit_builtin.regression import fit_ridge
from tools.fit_builtin.teacher_labels import TeacherLabel

_RIDGE = 1.5


def fit_stages(labels: Sequence[TeacherLabel], rng: np.random.Generator) -> dict[str, Linear]:
    views, truths, guesses = [], [], []
    for labelled in labels:
        guess = rough_guess(labelled.landmarks, rng)
        views.append(close_up(open_photo(labelled.photo), guess))
        truths.append(views[-1].from_photo(labelled.landmarks))
        guesses.append(views[-1].from_photo(guess))
    maps = {}
    for stage, window in STAGES.items():
        looks = [view.look(window, guess) for view, guess in zip(views, guesses, strict=True)]
        seen, placements = (np.array(column) for column in zip(*looks, strict=True))
        wanted = np.array(list(map(transform_back, placements, truths))).reshape(-1, 10)
        # A few guesses go astray for good, and would pull the later stages after them.
        strays = np.abs(wanted - wanted.mean(axis=0)).mean(axis=1)
        kept = strays < 4 * np.median(strays)
        maps[stage] = fit_ridge(seen[kept], wanted[kept], _RIDGE)
        found = maps[stage].apply(seen).reshape(-1, 5, 2).astype(np.float64)
        guesses = list(map(transform, placements, found))
    return maps


def rough_guess(landmarks: Points, rng: np.random.Generator) -> Points:
    """The average face, misplaced about as badly as the cascade's box misplaces it."""
    template = np.array(TEMPLATE)
    centre = complex(*template.mean(axis=0))
    turn = cmath.rect(np.exp(rng.normal(0, 0.11)), rng.normal(0, 0.2))
    misplaced = similarity(turn, centre - turn * centre + complex(*rng.normal(0, 4.5, 2)))
    return transform(fit_similarity(template, landmarks), transform(misplaced, template))
