"""Faces that are clearly not those of the person whom they are enrolled under."""

from collections.abc import Iterator

import numpy as np

from faceodds.defaults import DEFAULT_MEASURE
from faceodds.index.rows import Faces
from faceodds_model.clusters import clusters_of
from faceodds_model.decision import genuine_leeway, is_match, is_someone_else, pair_rates
from faceodds_model.model import Model


def people_in_doubt(model: Model, block: Faces) -> Iterator[Faces]:
    """Each person of the block, bar the many whose faces all match their first."""
    _, starts, counts = np.unique(block.person_ids, return_index=True, return_counts=True)
    firsts = block.templates[np.repeat(starts, counts)]
    matches = is_match(pair_rates(model, DEFAULT_MEASURE, block.templates, firsts, None))
    in_doubt = ~np.logical_and.reduceat(matches, starts)
    for start, count in zip(starts[in_doubt], counts[in_doubt], strict=True):
        yield block[start : start + count]


def misfits_of(model: Model, person: Faces) -> dict[int, int]:
    """Each misfit's id, and the id of a face that it is at odds with.

    The largest cluster is the person (of equals, the one enrolled first). Any other is somebody
    else, but a lone face is let off if enrollment would take it.
    """
    templates = person.templates
    if len(person) < 2:
        return {}
    clusters = clusters_of(genuine_leeway(model, templates, templates))
    sizes = np.bincount(clusters)[clusters]
    first = sizes.argmax()
    own = clusters == clusters[first]
    return {
        person.face_ids.item(face): person.face_ids.item(first)
        for face in np.flatnonzero(~own)
        if sizes[face] > 1 or is_someone_else(model, templates[face], templates[own])
    }
