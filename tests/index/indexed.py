"""Galleries of random templates, and a plain dict to check an index against."""

from functools import cache

import numpy as np

from faceodds.index.gallery_index import GalleryIndex
from faceodds.index.rows import Faces


def random_templates(model, count, seed=0):
    """Bare templates, as long as real faces' are and spread like them."""
    templates = np.random.default_rng(seed).standard_normal((count, model.template_width), "f")
    width = model.layout.discriminants
    templates[:, :width] = templates[:, :width] @ _colouring(model)
    return model.layout.bare(templates).astype(np.float16).astype(np.float32)


@cache
def _colouring(model):
    """It undoes the whitening of the training faces."""
    return np.linalg.inv(model.measures["whitened_cosine"].matrix)


def near(template, count, seed=0):
    noise = np.random.default_rng(seed).standard_normal((count, len(template)))
    return (template * (1 + 0.5 * noise)).astype(np.float16).astype(np.float32)


def filled(model, people, templates=None):
    """An index whose face ids count from 0, and its templates."""
    if templates is None:
        templates = random_templates(model, len(people))
    index = GalleryIndex(model)
    index.add(np.arange(len(people)), people, templates)
    return index, templates


class PlainGallery:
    def __init__(self, model):
        self._model = model
        self._faces = {}
        self._templates = random_templates(model, 0)

    def people(self):
        return np.array(sorted(self._faces), np.int64)

    def add(self, people):
        """Give each listed person a new face, and return what to tell an index."""
        first = len(self._templates)
        templates = random_templates(self._model, len(people), seed=first)
        self._templates = np.vstack([self._templates, templates])
        for face, person in enumerate(people.tolist(), first):
            self._faces.setdefault(person, []).append(face)
        return first + np.arange(len(people)), people, templates

    def remove(self, people):
        for person in people.tolist():
            self._faces.pop(person, None)

    def faces_of(self, people):
        pairs = [(face, who) for who in sorted(set(people.tolist())) for face in self._faces[who]]
        face_ids, person_ids = np.array(pairs, np.int64).reshape(-1, 2).T
        return Faces(face_ids, person_ids, self._templates[face_ids])

    def arrays(self):
        faces = self.faces_of(self.people())
        return faces.face_ids, faces.person_ids, faces.templates
