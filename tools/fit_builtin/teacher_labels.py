"""Faces that YuNet and SFace have labelled, and harder copies of them."""

import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from faceodds.datasets.photos import LabelledPhoto
from faceodds.faces.alignment import MIRRORED
from faceodds.faces.face import Box, Floats, Points
from faceodds.faces.images.photo import open_photo
from faceodds.faces.pipeline import Pipeline

_PHOTOS_PER_PERSON = 20
_COPIES = 2


@dataclass(frozen=True)
class TeacherLabel:
    """A photo's central face. `boxes` are those of all its faces."""

    person: str
    photo: bytes
    landmarks: Points
    embedding: Floats
    boxes: tuple[Box, ...]


def is_taught(person: str) -> bool:
    """People with an odd checksum are kept for evaluation; one in eight, for calibration."""
    return zlib.crc32(person.encode()) % 8 in (2, 4, 6)


def choose_photos(photos: Iterable[LabelledPhoto]) -> list[LabelledPhoto]:
    people: dict[str, list[LabelledPhoto]] = {}
    for photo in photos:
        if is_taught(photo.person):
            people.setdefault(photo.person, []).append(photo)
    return [photo for own in people.values() for photo in own[:_PHOTOS_PER_PERSON]]


def label(photos: Iterable[LabelledPhoto], teacher: Pipeline) -> Iterator[TeacherLabel]:
    for source in photos:
        data = source.path.read_bytes()
        photo = open_photo(data)
        if faces := teacher.find(photo):
            centre = (photo.width / 2, photo.height / 2)
            face = min(faces, key=lambda face: np.hypot(*(face.landmarks.mean(axis=0) - centre)))
            embedding = teacher.encode([face], mirror=False)[0]
            boxes = tuple(face.box for face in faces)
            yield TeacherLabel(source.person, data, face.landmarks, embedding, boxes)


def with_harder_copies(labels: list[TeacherLabel], rng: np.random.Generator) -> list[TeacherLabel]:
    return labels + [_harder_copy(labelled, rng) for labelled in labels for _ in range(_COPIES)]


def _harder_copy(labelled: TeacherLabel, rng: np.random.Generator) -> TeacherLabel:
    """The face in grey, by chance mirrored, cropped, blurred, small, sharpened or badly lit."""
    image, landmarks = Image.open(io.BytesIO(labelled.photo)).convert("L"), labelled.landmarks
    height = float(np.linalg.norm(landmarks[3:].mean(axis=0) - landmarks[:2].mean(axis=0)))
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        landmarks = landmarks[list(MIRRORED)] * (-1, 1) + (image.width - 1, 0)
    if rng.random() < 0.5:
        reach = height * rng.uniform((0.8, 1.0, 0.8, 0.95), (1.5, 1.8, 1.5, 1.6))
        edges = np.round(np.tile(landmarks.mean(axis=0), 2) + reach * (-1, -1, 1, 1))
        image, landmarks = image.crop(tuple(edges.tolist())), landmarks - edges[:2]
        if rng.random() < 0.4:
            # Stored crops are black beyond the photo's edge.
            image, landmarks = ImageOps.expand(image, 32), landmarks + 32
    chance = rng.random()
    if chance < 0.2:
        image = image.filter(ImageFilter.GaussianBlur(height * rng.uniform(0.02, 0.08)))
    elif chance < 0.4:
        size = np.round(np.multiply(image.size, rng.uniform(12, 28) / height))
        landmarks = (landmarks + 0.5) * size / image.size - 0.5
        image = image.resize((int(size[0]), int(size[1])))
    elif chance < 0.6:
        image = image.filter(ImageFilter.UnsharpMask(1.5, int(rng.uniform(80, 250)), 0))
    jpeg = io.BytesIO()
    _relight(image, rng).save(jpeg, "JPEG", quality=int(rng.integers(70, 96)))
    return replace(labelled, photo=jpeg.getvalue(), landmarks=landmarks, boxes=())


def _relight(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Another exposure and tone curve, light from one side, and a sensor's noise."""
    y, x = np.indices((image.height, image.width), np.float32, sparse=True)
    slope = rng.normal(0, 0.5, 2).tolist()
    light = np.exp(slope[0] * (x / image.width - 0.5) + slope[1] * (y / image.height - 0.5))
    exposure = rng.uniform(0.15, 0.5) if rng.random() < 0.2 else rng.uniform(0.7, 1.15)
    curve = 255 * exposure * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))
    pixels = curve.astype(np.float32)[np.asarray(image)] * light
    pixels += rng.uniform(0, 3) * rng.standard_normal(light.shape, np.float32)
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
