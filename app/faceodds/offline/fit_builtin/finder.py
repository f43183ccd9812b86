"""Fitting the landmark regressors, and the classifier that tells a face from a false alarm."""

import cmath
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from faceodds.faces.alignment import TEMPLATE, fit_similarity, similarity, transform
from faceodds.faces.builtin.arrays import Linear
from faceodds.faces.builtin.landmarks import (
    STAGES,
    VERDICT,
    VERDICT_WINDOW,
    CloseUp,
    close_up,
    settle,
    transform_back,
)
from faceodds.faces.builtin.scan import Cascade, Pyramid
from faceodds.faces.face import Box, Detection, Floats, Points
from faceodds.faces.photo import open_photo
from faceodds.offline.fit_builtin.lessons import Lesson
from faceodds.offline.fit_builtin.regression import fit_logistic, fit_ridge

_RIDGE = 1.5
_VERDICT_RIDGE = 1.0


def fit_stages(lessons: Sequence[Lesson], rng: np.random.Generator) -> dict[str, Linear]:
    views, truths, guesses = [], [], []
    for lesson in lessons:
        guess = rough_guess(lesson.landmarks, rng)
        views.append(close_up(open_photo(lesson.photo), guess))
        truths.append(views[-1].from_photo(lesson.landmarks))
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
        guesses = list(map(transform, placements, maps[stage].apply(seen).reshape(-1, 5, 2)))
    return maps


def fit_verdict(
    lessons: Sequence[Lesson], stages: Mapping[str, Linear], rng: np.random.Generator
) -> dict[str, Linear]:
    faces = []
    for lesson in lessons:
        guess = rough_guess(lesson.landmarks, rng)
        faces.append(_settled_look(stages, close_up(open_photo(lesson.photo), guess), guess))
    cascade = Cascade()
    others = [
        _settled_look(stages, view, guess)
        for lesson in lessons
        if lesson.boxes
        for view, guess in _false_alarms(lesson, cascade, rng)
    ]
    return {VERDICT: fit_logistic(np.array(faces), np.array(others), _VERDICT_RIDGE)}


def rough_guess(landmarks: Points, rng: np.random.Generator) -> Points:
    """The average face, misplaced about as badly as the cascade's box misplaces it."""
    template = np.array(TEMPLATE)
    centre = complex(*template.mean(axis=0))
    turn = cmath.rect(np.exp(rng.normal(0, 0.11)), rng.normal(0, 0.2))
    misplaced = similarity(turn, centre - turn * centre + complex(*rng.normal(0, 4.5, 2)))
    return transform(fit_similarity(template, landmarks), transform(misplaced, template))


def _settled_look(stages: Mapping[str, Linear], view: CloseUp, guess: Points) -> Floats:
    return view.look(VERDICT_WINDOW, settle(stages, view, view.from_photo(guess)))[0]


def _false_alarms(
    lesson: Lesson, cascade: Cascade, rng: np.random.Generator
) -> Iterator[tuple[CloseUp, Points]]:
    """What the cascade takes for upright faces when the photo is on its side or its head."""
    photo = open_photo(lesson.photo)
    pyramid = Pyramid(photo)
    turn = int(rng.choice((0, 90, 180, 270)))
    for step in pyramid.steps:
        for guess in pyramid.guesses(cascade, step, turn):
            if turn or not any(_may_be(guess, box) for box in lesson.boxes):
                yield close_up(photo, guess.landmarks), guess.landmarks


def _may_be(guess: Detection, box: Box) -> bool:
    inside = 0 <= guess.x - box.x <= box.width and 0 <= guess.y - box.y <= box.height
    return inside and guess.size > box.height / 2
