"""Faces that are clearly not those of the person whom they are enrolled under."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from faceodds.defaults import DEFAULT_MEASURE
from faceodds.index.rows import Faces, Templates
from faceodds_model.decision import default_false_match_rate, is_someone_else, pair_rates
from faceodds_model.model import Model


def people_in_doubt(model: Model, block: Faces) -> Iterator[Faces]:
    """Each person of the block, bar the many whose faces all match their first."""
    _, starts, counts = np.unique(block.person_ids, return_index=True, return_counts=True)
    matches = _match(model, block.templates, block.templates[np.repeat(starts, counts)])
    in_doubt = ~np.logical_and.reduceat(matches, starts)
    for start, count in zip(starts[in_doubt], counts[in_doubt], strict=True):
        yield block[start : start + count]


def misfits_of(model: Model, person: Faces) -> dict[int, int]:
    """Each misfit's id, and the id of a face that it is at odds with.

    Faces that match form a cluster, and the largest cluster is the person (of equals, the one
    enrolled first). So two photos of an intruder cannot vouch for each other.
    """
    templates = person.templates
    clusters = np.arange(len(person))  # each named by its first face
    for face in range(1, len(person)):
        earlier = templates[:face]
        matches = _match(model, np.broadcast_to(templates[face], earlier.shape), earlier)
        joined = np.append(clusters[:face][matches], face)
        clusters[np.isin(clusters, joined)] = joined.min()
    largest = np.bincount(clusters).argmax()
    return {
        person.face_ids.item(face): person.face_ids.item(largest)
        for face in np.flatnonzero(clusters != largest)
        if is_someone_else(model, templates[face], templates[clusters == largest])
    }


def _match(model: Model, first: Templates, second: Templates) -> NDArray[np.bool_]:
    return pair_rates(model, DEFAULT_MEASURE, first, second, None) <= default_false_match_rate(1)
