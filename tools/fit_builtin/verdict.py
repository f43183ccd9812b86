"""Fitting the classifier that tells a face from a false alarm."""

import cmath
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from faceodds.faces.alignment import frame_of, scale_of, similarity, template_at, transform
from faceodds.faces.detectors.cascade.landmarks import HIDDEN, VERDICT, close_up, evidence, settle
from faceodds.faces.detectors.cascade.scan import Cascade, Pyramid
from faceodds.faces.face import Box, Detection, Floats, Points
from faceodds.faces.images.photo import Photo, open_photo
from faceodds.faces.runtime.linear_maps import Linear
from tools.fit_builtin.regression import fit_classifier
from tools.fit_builtin.stages import rough_guess
from tools.fit_builtin.teacher_labels import TeacherLabel

# Mean landmark errors, in pixels of the aligned face.
_ON_THE_FACE, _OFF_THE_FACE = 6, 14
_PHOTOS_PER_CLUTTER = 3
_CLUTTER_SIDE = 256


def fit_verdict(
    labels: Sequence[TeacherLabel], stages: Mapping[str, Linear], rng: np.random.Generator
) -> dict[str, Linear]:
    faces: list[Floats] = []
    others: list[Floats] = []
    cascade = Cascade()
    for number, labelled in enumerate(labels):
        photo = open_photo(labelled.photo)
        looks, found = _settled(stages, photo, rough_guess(labelled.landmarks, rng))
        error = np.linalg.norm(found - labelled.landmarks, axis=1).mean()
        error /= scale_of(frame_of(labelled.landmarks))
        faces += looks if error < _ON_THE_FACE else []
        others += looks if error > _OFF_THE_FACE else []
        if not labelled.boxes:
            continue
        scenes = [(photo, labelled.boxes)]
        if number % _PHOTOS_PER_CLUTTER == 0:
            scenes.append((_clutter(rng), ()))
        for scene, boxes in scenes:
            for guess in _false_alarms(scene, boxes, cascade, rng):
                others += _settled(stages, scene, guess.landmarks)[0]
    hidden, verdict = fit_classifier(faces, others, rng)
    return {HIDDEN: hidden, VERDICT: verdict}


def _settled(
    stages: Mapping[str, Linear], photo: Photo, guess: Points
) -> tuple[list[Floats], Points]:
    """The evidence after each of two passes, as the detector makes, and the last landmarks."""
    view = close_up(photo, guess)
    first = settle(stages, view, view.from_photo(guess))
    second = settle(stages, view, first)
    return [evidence(view, first), evidence(view, second)], transform(view.to_photo, second)


def _false_alarms(
    photo: Photo, boxes: Sequence[Box], cascade: Cascade, rng: np.random.Generator
) -> Iterator[Detection]:
    """The cascade's guesses at some turn, and one at random, except those on a face's box."""
    pyramid = Pyramid(photo)
    turn = int(rng.choice((0, 90, 180, 270)))
    guesses = [guess for step in pyramid.steps for guess in pyramid.guesses(cascade, step, turn)]
    scale = cmath.rect(rng.uniform(0.4, 1.4), np.radians(turn))
    centre = complex(*rng.uniform(0.15, 0.85, 2) * (photo.width, photo.height))
    guesses.append(template_at(similarity(scale, centre - scale * complex(56, 56))))
    # A face on its side or its head is no upright face.
    return (guess for guess in guesses if turn or not any(_may_be(guess, box) for box in boxes))


def _may_be(guess: Detection, box: Box) -> bool:
    inside = 0 <= guess.x - box.x <= box.width and 0 <= guess.y - box.y <= box.height
    return inside and guess.size > box.height / 2


def _clutter(rng: np.random.Generator) -> Photo:
    """Shapes of all sizes under clouds of noise. Portraits' backgrounds are too plain alone."""
    side = _CLUTTER_SIDE
    picture = np.full((side, side), 128, np.uint8)
    for size in np.sort(3 / rng.uniform(0.03, 1, rng.integers(600)))[::-1]:
        extent = (2 * size * rng.uniform(0.2, 1.5, 2)).tolist()
        shape = (rng.uniform(0, side, 2).tolist(), extent, rng.normal(0, 30))
        cv2.ellipse(picture, shape, rng.uniform(0, 255), cv2.FILLED)
    clouds = sum(
        cv2.resize(
            rng.normal(0, rng.exponential(15), (n, n)), (side, side), None, 0, 0, cv2.INTER_CUBIC
        )
        for n in (8, 16, 32, 64, 128)
    )
    mixed = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 3)) + clouds
    return open_photo(cv2.imencode(".bmp", mixed.clip(0, 255).astype(np.uint8))[1].tobytes())
