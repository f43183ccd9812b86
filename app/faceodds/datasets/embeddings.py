"""Labelled photos to embeddings, through the service's own pipeline."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faceodds.datasets.alterations import Alteration, altered_copy
from faceodds.datasets.feature_cache import open_cache
from faceodds.datasets.photos import LabelledPhoto, PassedOver
from faceodds.defaults import NamedFace
from faceodds.errors import InvalidInputError, UnsupportedMediaError
from faceodds.faces.face import CUE_NAMES, Cues, Floats, Quality
from faceodds.faces.images.photo import check_header, open_photo
from faceodds.faces.pipeline import Pipeline
from faceodds.faces.quality import judge
from faceodds.limits import MAX_PHOTO_BYTES

Flags = NDArray[np.bool_]

# Photos read, encoded and saved together: what an interrupted run can lose.
_PHOTOS_PER_THREAD = 8
_NO_FACE = Quality(0.0, (), enrollable=False, usable=False)


@dataclass(frozen=True, eq=False)
class PhotoEmbeddings:
    """A row for each of `photos`, all zeros where no face was `found`.

    Files that are not photos at all have no row, and are listed in `passed_over`.
    """

    photos: list[LabelledPhoto]
    found: Flags
    plain: Floats
    mirrored: Floats
    cues: Floats
    quality: list[Quality]
    passed_over: list[PassedOver]

    @property
    def labels(self) -> list[str]:
        return sorted({photo.person for photo in self.photos})

    @property
    def people(self) -> NDArray[np.int64]:
        """Each row's person, numbered in the order of their labels."""
        numbers = {label: at for at, label in enumerate(self.labels)}
        return np.array([numbers[photo.person] for photo in self.photos], np.int64)

    @property
    def enrollable(self) -> Flags:
        return np.array([quality.enrollable for quality in self.quality], bool)

    @property
    def usable(self) -> Flags:
        return np.array([quality.usable for quality in self.quality], bool)


@dataclass(frozen=True)
class _Job:
    photo: LabelledPhoto
    content: bytes
    key: bytes


def embed_photos(
    photos: Sequence[LabelledPhoto],
    pipeline: Pipeline,
    cache_dir: Path | None,
    *,
    alteration: Alteration | None = None,
    face: NamedFace = "central",
    threads: int = 1,
    on_progress: Callable[[int], object] | None = None,
) -> PhotoEmbeddings:
    """`face` says which of several is the named one. `on_progress` is told of each further batch.

    With an `alteration`, the embeddings are those of an altered copy of each photo.
    """
    kept: list[LabelledPhoto] = []
    passed_over: list[PassedOver] = []
    found = np.zeros(len(photos), bool)
    table = np.zeros((len(photos), 2 * pipeline.dimension + len(CUE_NAMES)), np.float32)

    def encode(job: _Job) -> Floats:
        return _encode(job, pipeline, alteration, face)

    name = f"{pipeline.fingerprint}.{pipeline.arithmetic}"
    with open_cache(cache_dir, name) as cache, ThreadPoolExecutor(threads) as pool:
        remaining = iter(photos)
        while batch := list(itertools.islice(remaining, _PHOTOS_PER_THREAD * threads)):
            read = [_read(photo, alteration, face) for photo in batch]
            passed_over += [entry for entry in read if isinstance(entry, PassedOver)]
            jobs = [entry for entry in read if isinstance(entry, _Job)]
            known = {job.key: row for job in jobs if (row := cache.get(job.key)) is not None}
            missing = {job.key: job for job in jobs if job.key not in known}
            fresh = dict(zip(missing, pool.map(encode, missing.values()), strict=True))
            cache.put(fresh)
            known |= fresh
            for job in jobs:
                if len(known[job.key]):
                    found[len(kept)], table[len(kept)] = True, known[job.key]
                kept.append(job.photo)
            if on_progress:
                on_progress(len(batch))

    found = found[: len(kept)]
    plain, mirrored, cues = np.hsplit(table[: len(kept)], pipeline.dimension * np.array([1, 2]))
    quality = [
        judge(Cues(*row)) if has_face else _NO_FACE
        for row, has_face in zip(cues.tolist(), found, strict=True)
    ]
    return PhotoEmbeddings(kept, found, plain, mirrored, cues, quality, passed_over)


def _read(
    photo: LabelledPhoto, alteration: Alteration | None, face: NamedFace
) -> _Job | PassedOver:
    try:
        with photo.path.open("rb") as file:
            content = file.read(min(photo.path.stat().st_size, MAX_PHOTO_BYTES + 1))
        check_header(content)
    except OSError as error:
        return PassedOver(str(photo.path), f"it cannot be read: {error.strerror}")
    except UnsupportedMediaError:
        return PassedOver(str(photo.path), "it is not a photo in an accepted format")
    except InvalidInputError as error:
        return PassedOver(str(photo.path), error.detail)
    altered = alteration and alteration.__name__
    settings = repr((photo.eyes, photo.is_crop, altered, face, CUE_NAMES)).encode()
    return _Job(photo, content, hashlib.sha256(settings + content).digest())


def _encode(
    job: _Job, pipeline: Pipeline, alteration: Alteration | None, choose: NamedFace
) -> Floats:
    """Plain embeddings, mirrored embeddings and cues, end to end; nothing if there is no face."""
    try:
        photo = open_photo(job.content)
        faces = pipeline.find(photo, choose=choose, eyes=job.photo.eyes, is_crop=job.photo.is_crop)
    except InvalidInputError:  # The service would refuse it too, so it counts as a failure.
        faces = []
    if faces and alteration:
        copy = altered_copy(faces[0], alteration, np.random.default_rng(list(job.key)))
        faces = pipeline.find(open_photo(copy), choose="central")
    if not faces:
        return np.empty(0, np.float32)
    plain, mirrored = pipeline.encode_both_ways(faces[0])
    return np.concatenate([plain, mirrored, faces[0].cues])
