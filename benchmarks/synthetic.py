"""Large galleries for benchmarks: real faces among vectors drawn to resemble them."""

import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import read_labelled_photos
from faceodds.faces.pipeline import Pipeline

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]

CHUNK_FACES = 20_000
PHOTOS_PER_PERSON = 4


@dataclass(frozen=True)
class Encoded:
    """Raw features and quality cues, a row a face, and whose face each is."""

    features: Floats
    cues: Floats
    people: Ids

    def __len__(self) -> int:
        return len(self.people)


@dataclass(frozen=True)
class RealFaces:
    """One face of each person as the service enrolls it, and other photos as it probes with them.

    People are numbered from 1. The probes are shuffled, so any leading run is a fair sample.
    """

    enrolled: Encoded
    probes: Encoded


def real_faces(lfw: Path, pipeline: Pipeline, cache_dir: Path | None) -> RealFaces:
    """The half of LFW's people that no shipped model was fitted on."""
    by_person: dict[str, list[int]] = {}
    photos = read_labelled_photos(lfw).photos
    for row, photo in enumerate(photos):
        if zlib.crc32(photo.person.encode()) % 2:
            by_person.setdefault(photo.person, []).append(row)
    chosen = [photos[row] for rows in by_person.values() for row in rows[:PHOTOS_PER_PERSON]]
    found = embed_photos(chosen, pipeline, cache_dir, threads=os.cpu_count() or 1)

    people = found.people + 1
    enrollable = np.flatnonzero(found.enrollable)
    enrolled = enrollable[np.unique(people[enrollable], return_index=True)[1]]
    others = found.usable & np.isin(people, people[enrolled])
    others[enrolled] = False
    probes = np.random.default_rng(0).permutation(np.flatnonzero(others))
    return RealFaces(
        Encoded(found.mirrored[enrolled], found.cues[enrolled], people[enrolled]),
        Encoded(found.plain[probes], found.cues[probes], people[probes]),
    )


def gallery_chunks(real: Encoded, faces: int, seed: int = 0) -> Iterator[Encoded]:
    """A gallery of one face a person: the real ones, then strangers with higher numbers.

    The strangers' features and cues are normal, with the real ones' mean and joint covariance.
    """
    yield Encoded(real.features[:faces], real.cues[:faces], real.people[:faces])
    joint = np.hstack([real.features, real.cues])
    variances, axes = np.linalg.eigh(np.cov(joint, rowvar=False))
    colouring = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    mean = joint.mean(axis=0)
    rng = np.random.default_rng(seed)
    first_stranger = int(real.people.max()) + 1
    for start in range(0, faces - len(real), CHUNK_FACES):
        count = min(CHUNK_FACES, faces - len(real) - start)
        drawn = rng.standard_normal((count, len(mean)), np.float32) @ colouring + mean
        features, cues = np.hsplit(drawn, [real.features.shape[1]])
        yield Encoded(features, cues, first_stranger + start + np.arange(count))
