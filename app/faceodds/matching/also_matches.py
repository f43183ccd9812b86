"""Whom else a face matches when it is enrolled. Most match nobody, which is quick to rule out."""

import numpy as np

from faceodds.calls import Scoring
from faceodds.defaults import DEFAULT_MEASURE
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.probes import Probe
from faceodds.index.gallery_index import GalleryIndex
from faceodds.matching.search import Search, search
from faceodds.results import Candidate
from faceodds.store.database import Reader
from faceodds_model.decision import could_match
from faceodds_model.model import Model
from faceodds_model.vectors import Floats

# How many people are searched for, and how many faces are looked at to decide whether to search.
_PEOPLE, _FACES_SCREENED = 10, 8


def search_for_others(model: Model, gallery: LiveGallery, templates: Floats) -> list[Search | None]:
    """A search, suspended people included, for each face that could match anybody."""
    people = gallery.index.people + gallery.suspended.people
    max_rate = gallery.usual_rate(people)
    is_wanted = np.full(len(templates), not isinstance(gallery.index, GalleryIndex))
    for index in (gallery.index, gallery.suspended):
        if isinstance(index, GalleryIndex) and index.faces:
            places, near = index.nearest_faces(templates, _FACES_SCREENED)
            pairs = templates[places], near.templates
            is_wanted[places[could_match(model, DEFAULT_MEASURE, *pairs, people, max_rate)]] = True
    return [
        search(model, gallery, Probe.of_template(one), Scoring(), _PEOPLE, with_suspended=True)
        if wanted
        else None
        for one, wanted in zip(templates, is_wanted, strict=True)
    ]


def other_match(
    connection: Reader, gallery_id: int, person_id: str, nearest: Search | None
) -> Candidate | None:
    """A suspended person comes first."""
    matches = nearest.matches(connection, gallery_id) if nearest else ()
    others = (one for one in matches if one.person_id != person_id)
    return max(others, key=lambda one: one.suspended, default=None)
