from dataclasses import replace

import numpy as np

from faceodds_model.decision import COHORT_SIZE, Cohort, rank_people
from faceodds_model.evaluation.faces import Faces
from tests.measures.made_up import made_up_samples


def new_faces(model, people, photos, seed, *, bare=False):
    samples = made_up_samples(people, photos, seed)
    templates = model.project(samples.vectors, None if bare else samples.cues)
    return Faces.of_templates(templates, samples.people)


def as_embeddings(model, faces):
    bare = model.layout.bare(faces.mirrored)
    return replace(faces, plain=bare, mirrored=bare)


def cohort_of(model, templates, people):
    firsts = np.unique(people, return_index=True)[1][:COHORT_SIZE]
    return Cohort(model, templates[firsts], people[firsts])


def identify(model, probe, templates, people=None, *, measure="optimal", **changes):
    """Against a whole gallery; without `people`, each face is another person."""
    people = np.arange(len(templates)) if people is None else np.asarray(people)
    options = {
        "gallery_people": len(set(people.tolist())),
        "cohort": cohort_of(model, templates, people),
        "limit": 1000,
        "max_false_match_rate": None,
    }
    return rank_people(model, measure, probe, templates, people, **options | changes)


def compare(model, probe, other, **changes):
    return identify(model, probe, other[None], **{"cohort": None} | changes)
