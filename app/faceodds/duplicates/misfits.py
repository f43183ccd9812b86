"""Faces that are clearly not those of the person whom they are enrolled under."""

from collections.abc import Container, Iterator
from itertools import chain, islice

import numpy as np

from faceodds.defaults import DEFAULT_MEASURE
from faceodds.index.rows import Faces
from faceodds_model.clusters import clusters_of
from faceodds_model.decision import genuine_leeway, is_match, is_someone_else, pair_rates
from faceodds_model.model import Model

# A misfit stays listed until all of these are gone.
_FACES_AT_ODDS = 10

# One person's face ids, by whom they show. The largest cluster comes first; of equals, the oldest.
Clusters = list[list[int]]


def people_in_doubt(model: Model, block: Faces) -> Iterator[Faces]:
    """Each person of the block, bar the many whose faces all match their first."""
    _, starts, counts = np.unique(block.person_ids, return_index=True, return_counts=True)
    firsts = block.templates[np.repeat(starts, counts)]
    matches = is_match(pair_rates(model, DEFAULT_MEASURE, block.templates, firsts, None))
    in_doubt = ~np.logical_and.reduceat(matches, starts)
    for start, count in zip(starts[in_doubt], counts[in_doubt], strict=True):
        yield block[start : start + count]


def divide_faces(model: Model, person: Faces) -> Clusters:
    """A lone face joins the largest cluster if enrollment would take it."""
    templates = person.templates
    labels = clusters_of(genuine_leeway(model, templates, templates))
    sizes = np.bincount(labels)[labels]
    largest = labels[sizes.argmax()]
    core = templates[labels == largest]
    for face in np.flatnonzero((sizes == 1) & (labels != largest)):
        if not is_someone_else(model, templates[face], core):
            labels[face] = largest
    clusters = (person.face_ids[labels == label].tolist() for label in set(labels))
    return sorted(clusters, key=lambda cluster: (-len(cluster), min(cluster)))


def doubtful_faces(clusters: Clusters) -> Iterator[int]:
    """Those that cannot vouch for whose face another is: all but a clear majority."""
    has_majority = len(clusters[0]) > len(clusters[1])
    return chain.from_iterable(clusters[has_majority:])


def misfits_among(clusters: Clusters, matched_elsewhere: Container[int]) -> dict[int, list[int]]:
    """Each misfit's id, and those of faces that it is at odds with, the person's own first.

    The person is the largest cluster that does not mostly match somebody else.
    """
    own = min(clusters, key=lambda ids: 2 * sum(i in matched_elsewhere for i in ids) >= len(ids))
    rest = [cluster for cluster in clusters if cluster is not own]
    misfits: dict[int, list[int]] = {}
    for cluster in rest:
        others = chain(own, *(other for other in rest if other is not cluster))
        at_odds = list(islice(others, _FACES_AT_ODDS))
        misfits |= dict.fromkeys(cluster, at_odds)
    return misfits
