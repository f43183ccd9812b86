"""Labelled photos to training rows: each photo plain, mirrored, and in altered copies."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceodds.datasets.alterations import ALTERATIONS, Alteration
from faceodds.datasets.embeddings import PhotoEmbeddings, embed_photos
from faceodds.datasets.photos import LabelledPhoto, PassedOver
from faceodds.defaults import NamedFace
from faceodds.faces.face import CUE_NAMES
from faceodds.faces.pipeline import Pipeline
from faceodds.process.progress import OnProgress, counting
from faceodds_model.training.samples import Samples

_PHOTOS_AT_ONCE = 256
_MOST_ALTERED_PHOTOS = 1200
# Embeddings as wide as pixels are held in half precision and get fewer copies, to fit in memory.
_WIDE = 10_000
_MOST_ALTERED_WIDE_PHOTOS = 100


@dataclass(frozen=True)
class Extraction:
    """How photos become embeddings."""

    pipeline: Pipeline
    cache_dir: Path | None
    face: NamedFace = "central"
    threads: int = 1

    def embed(
        self,
        photos: Sequence[LabelledPhoto],
        alteration: Alteration | None,
        advance: Callable[[int], None],
    ) -> PhotoEmbeddings:
        return embed_photos(photos, **vars(self), alteration=alteration, on_progress=advance)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`labels[n]` is the label of the samples' person n."""

    samples: Samples
    labels: list[str]
    passed_over: list[PassedOver]


def storage_type(dimension: int) -> str:
    return "float16" if dimension > _WIDE else "float32"


def albums_of(photos: Sequence[LabelledPhoto]) -> dict[str, list[LabelledPhoto]]:
    albums = defaultdict(list)
    for photo in photos:
        albums[photo.person].append(photo)
    return dict(albums)


def build_training_set(
    photos: Sequence[LabelledPhoto],
    extraction: Extraction,
    *,
    photos_per_person: int,
    alterations: Sequence[str],
    on_progress: OnProgress,
) -> TrainingSet:
    """Each person's first photos, so that nobody outweighs the rest, and copies of the first two.

    Faces that the service would not use are left out.
    """
    albums = albums_of(photos)
    dimension = extraction.pipeline.dimension
    originals = [photo for album in albums.values() for photo in album[:photos_per_person]]
    copied = [photo for album in albums.values() if len(album) > 1 for photo in album[:2]]
    del copied[_MOST_ALTERED_WIDE_PHOTOS if dimension > _WIDE else _MOST_ALTERED_PHOTOS :]
    total = len(originals) + len(alterations) * len(copied)

    vectors = np.empty((2 * total, dimension), storage_type(dimension))
    cues = np.empty((2 * total, len(CUE_NAMES)), np.float32)
    photo_numbers = {photo: number for number, photo in enumerate(originals)}
    person_numbers = {person: number for number, person in enumerate(albums)}
    marks: list[tuple[int, int, int, bool]] = []
    passed_over: list[PassedOver] = []
    advance = counting(on_progress, "Encoding photos", total)

    for kind in (None, *alterations):
        condition = list(ALTERATIONS).index(kind) + 1 if kind else 0
        chosen = copied if kind else originals
        for start in range(0, len(chosen), _PHOTOS_AT_ONCE):  # so that none is held twice
            some = chosen[start : start + _PHOTOS_AT_ONCE]
            embeddings = extraction.embed(some, ALTERATIONS[kind] if kind else None, advance)
            passed_over += [] if kind else [*embeddings.passed_over, *_unusable(embeddings)]
            for at in np.flatnonzero(embeddings.usable).tolist():
                photo, rows = embeddings.photos[at], slice(len(marks), len(marks) + 2)
                vectors[rows] = embeddings.plain[at], embeddings.mirrored[at]
                cues[rows] = embeddings.cues[at]
                origin = (person_numbers[photo.person], photo_numbers[photo], condition)
                marks += [(*origin, False), (*origin, True)]

    people, origins, conditions, mirrored = np.array(marks, int).reshape(-1, 4).T
    used = slice(len(marks))
    samples = Samples(vectors[used], people, origins, conditions, mirrored == 1, cues[used])
    return TrainingSet(samples, list(albums), passed_over)


def _unusable(embeddings: PhotoEmbeddings) -> Iterator[PassedOver]:
    for photo, found, quality in zip(
        embeddings.photos, embeddings.found, embeddings.quality, strict=True
    ):
        if not quality.usable:
            faults = ", ".join(quality.reasons).replace("_", " ") or "unclear"
            reason = f"the face is too poor ({faults})" if found else "no face was found in it"
            yield PassedOver(str(photo.path), reason)
