"""What a collection knows and identify does not: a look-alike who has a group of their own.

A sister who is not enrolled can match the one who is. But her photos form a group, she is nearer to
that, and it is plainly not the same crowd of faces.
"""

from functools import cached_property

import numpy as np

from faceodds.index.gallery_index import GalleryIndex
from faceodds.store import groups
from faceodds.store.database import Reader
from faceodds.store.groups import Membership
from faceodds.store.searchable import first_faces
from faceodds.store.sighting_faces import group_faces
from faceodds_model.linkage import Linkage
from faceodds_model.model import Model
from faceodds_model.vectors import Floats

FACES_PER_SAMPLE = 16


def sample_of_group(connection: Reader, model: Model, group: Membership) -> Floats:
    """As in a grouping, what identify has put under a name does not speak for that person."""
    is_unnamed = group.person_id is None
    faces = group_faces(connection, model, group.group_id, FACES_PER_SAMPLE, recognised=is_unnamed)
    return faces.templates


def sample_of_person(connection: Reader, model: Model, person_id: int) -> Floats:
    """Their enrolled faces, and a sample of their largest group."""
    enrolled = first_faces(connection, model, [person_id], FACES_PER_SAMPLE, 0).templates
    largest = groups.groups_of_people(connection, [person_id])[:1]
    seen = (sample_of_group(connection, model, Membership(one, 0, person_id)) for one in largest)
    return np.vstack([enrolled, *seen])


class Rivals:
    def __init__(self, connection: Reader, model: Model, index: GalleryIndex) -> None:
        self._connection, self._model, self._index = connection, model, index

    def object_to(self, face: Floats, person_id: int) -> bool:
        """Whether the face is nearer to somebody else's group than to any face of this person."""
        _, near = self._index.nearest_faces(face[None], FACES_PER_SAMPLE)
        group_of = groups.memberships(self._connection, near.face_ids.tolist())
        place = next((n for n, one in enumerate(near.face_ids.tolist()) if one in group_of), None)
        if place is None or (group := group_of[near.face_ids.item(place)]).person_id == person_id:
            return False
        return self._is_nearer_and_another(face, near.templates[place], group, person_id)

    def _is_nearer_and_another(
        self, face: Floats, member: Floats, group: Membership, person_id: int
    ) -> bool:
        own = sample_of_person(self._connection, self._model, person_id)
        vectors = self._model.search_vectors(np.vstack([face, member, own]))
        if (vectors[1:] @ vectors[0]).argmax() > 0:
            return False
        theirs = sample_of_group(self._connection, self._model, group)
        return self._linkage.show_two_people(own, theirs)

    @cached_property
    def _linkage(self) -> Linkage:
        return Linkage(self._index.cohort, self._index.faces)
