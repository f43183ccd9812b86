"""Fits YuNet's verifier: python -m tools.fit_verifier DATA_FOLDER"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from PIL import Image, ImageFilter, ImageOps

from faceodds.faces.detectors.yunet.close_up import CloseUp, refine, turn_upright
from faceodds.faces.detectors.yunet.network import YuNet
from faceodds.faces.detectors.yunet.scan import Scanner
from faceodds.faces.detectors.yunet.verifier import VERIFIER_FILE, evidence_in
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.face import Detection
from faceodds.faces.images.photo import Photo, open_photo
from faceodds.faces.runtime.weights import read_weights
from tests.support.photos import encoded, opened
from tests.support.scenes import COVERS, covered, faded
from tools.fit_builtin.storage import write_maps
from tools.yunet_fitting import (
    faces_in,
    fgnet_photos,
    is_upright,
    lfw_photos,
    logistic_map,
    without_people,
)

Random = np.random.Generator
Labelled = tuple[CloseUp, bool]

# A plain face is in no doubt, so it gets one altered copy. Profiles and bystanders get more.
_PLAIN_CONFIDENCE, _COPIES_OF_HARD_FACE = 0.91, 8
_COPIES_OF_ANIMAL, _COPIES_OF_EMPTY = 40, 30
_HINTS_PER_PICTURE = 8


def main(data: Path, weights_dir: Path | None = None, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    yunet = YuNet(read_weights(YUNET, weights_dir), 1, full_precision=True)
    labelled = list(examples(yunet, data, rng))
    evidence = np.array([evidence_in(close_up) for close_up, _ in labelled])
    is_face = np.array([label for _, label in labelled])
    write_maps(VERIFIER_FILE, {"verifier": logistic_map(evidence, is_face)})
    print(f"Fitted on {is_face.sum()} faces and {(~is_face).sum()} other things.")


def examples(yunet: YuNet, data: Path, rng: Random) -> Iterator[Labelled]:
    for paths, alone in ((lfw_photos(data), False), (fgnet_photos(data), True)):
        for path in paths:
            yield from _of_people(yunet, opened(path), rng, alone=alone)
    for folder, copies in (("animals", _COPIES_OF_ANIMAL), ("no-faces", _COPIES_OF_EMPTY)):
        for path in without_people(data / folder) * copies:
            photo = _altered(_reframed(opened(path), rng), rng)
            yield from ((close_up, False) for close_up in _candidates(yunet, photo))


def _of_people(
    yunet: YuNet, picture: Image.Image, rng: Random, *, alone: bool
) -> Iterator[Labelled]:
    """If the person is `alone` in the picture, whatever else looks like a face is none."""
    photo = open_photo(encoded(picture, "BMP"))
    faces = faces_in(yunet, photo)
    for face in faces:
        for _ in range(1 if face.confidence > _PLAIN_CONFIDENCE else _COPIES_OF_HARD_FACE):
            copy = _altered(_hidden_in_part(picture, face, rng), rng)
            if (close_up := refine(yunet, copy, face)) and is_upright(close_up.face):
                yield close_up, True
        wrong_way = face.landmarks @ (1, 1j) * np.exp(1j * rng.uniform(1.2, math.tau - 1.2))
        guess = replace(face, landmarks=np.column_stack([wrong_way.real, wrong_way.imag]))
        if (close_up := refine(yunet, photo, guess)) and not is_upright(close_up.face):
            yield close_up, False
    if alone and len(faces) == 1:
        for close_up in _candidates(yunet, photo):
            if close_up.face.size < faces[0].size / 2:
                yield close_up, False


def _candidates(yunet: YuNet, photo: Photo) -> Iterator[CloseUp]:
    scanner = Scanner(yunet, photo)
    hints = [hint for step in scanner.steps_down_to(1) for hint in scanner.scan(step)]
    for hint in sorted(hints, key=lambda hint: -hint.promise)[:_HINTS_PER_PICTURE]:
        guesses = filter(None, (hint.guess(), turn_upright(yunet, photo, hint.guess())))
        yield from filter(None, (refine(yunet, photo, guess) for guess in guesses))


def _hidden_in_part(picture: Image.Image, face: Detection, rng: Random) -> Image.Image:
    for cover in COVERS:
        if rng.random() < 0.25:
            picture = covered(picture, face.landmarks, cover, rng)
    if rng.random() < 0.5:  # As if the photo were cropped close to the face.
        reach = rng.uniform(0.35, 0.8, 4) * (-face.width, -face.height, face.width, face.height)
        left, top, right, bottom = (reach + (face.x, face.y) * 2).astype(int).tolist()
        part, picture = picture.crop((left, top, right, bottom)), Image.new("RGB", picture.size)
        picture.paste(part, (left, top))
    return picture


def _reframed(picture: Image.Image, rng: Random) -> Image.Image:
    picture = ImageOps.mirror(picture) if rng.random() < 0.5 else picture
    picture = picture.rotate(rng.uniform(-25, 25), Image.Resampling.BILINEAR)
    edges = rng.uniform((0, 0, 0.8, 0.7), (0.2, 0.15, 1, 1)) * (picture.size * 2)
    return picture.crop(tuple(edges))


def _altered(picture: Image.Image, rng: Random) -> Photo:
    """Faces and other things are spoiled alike, so that the spoiling tells nothing."""
    match rng.integers(8):
        case 0:
            picture = faded(picture, rng)
        case 1:
            picture = picture.filter(ImageFilter.GaussianBlur(rng.uniform(1, 4)))
        case 2:
            picture = Image.fromarray(
                (np.asarray(picture) * rng.uniform(0.1, 0.4)).astype(np.uint8)
            )
        case 3:
            picture = picture.reduce(int(rng.integers(2, 6))).resize(picture.size)
        case 4 | 5:
            picture = picture.convert("L")
    return open_photo(encoded(picture, "JPEG", quality=int(rng.integers(10, 96))))


if __name__ == "__main__":
    typer.run(main)
