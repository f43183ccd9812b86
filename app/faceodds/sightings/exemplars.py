"""Choosing the few faces that stand for a person."""

import numpy as np

from faceodds_model.linkage import NEAR_COPY_COSINE
from faceodds_model.model import Model
from faceodds_model.vectors import Doubles, Floats

FACES_PER_PERSON = 5


def varied_rows(model: Model, templates: Floats, count: int) -> list[int]:
    """The first, and then each time the face least like those taken. Near copies add nothing."""
    vectors = model.search_vectors(templates)
    rows, likeness = [0], vectors @ vectors[0]
    while len(rows) < count and likeness.min() < NEAR_COPY_COSINE:
        rows.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, vectors @ vectors[rows[-1]])
    return rows


def good_rows(model: Model, templates: Floats, qualities: Doubles, count: int) -> list[int]:
    """Varied faces from the better half of a group. A stranger among them would not be typical."""
    vectors = model.search_vectors(templates)
    merits = qualities * (vectors @ vectors.mean(axis=0))
    better = np.argsort(-merits, kind="stable")[: (len(merits) + 1) // 2]
    return [int(better[row]) for row in varied_rows(model, templates[better], count)]
