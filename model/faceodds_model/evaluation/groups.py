"""The rates within one group of faces, such as children or people in masks."""

from dataclasses import dataclass, replace

import numpy as np

from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.galleries import enrollable_people
from faceodds_model.evaluation.open_set import OpenSet, identify_decisions
from faceodds_model.evaluation.pairs import Decisions, compare_decisions
from faceodds_model.vectors import Flags

_LARGEST_GALLERY = 20
_OTHERS_PER_MEMBER = 4


@dataclass(frozen=True)
class GroupRates:
    """Strangers and probes are of the group.

    `alone` is a gallery of its people only. In `as_minority` they are a fifth of the gallery, so
    its cohort hardly shows how alike they look. Either is None if the people are too few.
    """

    photos: int
    people: int
    compare: Decisions
    alone: OpenSet | None
    as_minority: OpenSet | None


def as_minority(faces: Faces, members: Flags) -> Faces:
    """The members' photos as probes, with the people who have no such photo to fill galleries."""
    others = ~np.isin(faces.people, faces.people[members])
    return replace(faces, probes=members, references=faces.references & (members | others))


def group_rates(scored: Scored, members: Flags, faces_each: int, seed: int) -> GroupRates:
    rng, group = np.random.default_rng(seed), scored.take(members)
    inside = len(enrollable_people(group.faces, faces_each))
    mixed = scored.with_roles(as_minority(scored.faces, members))
    outside = len(enrollable_people(mixed.faces, faces_each)) - inside
    size = min(inside // 2, _LARGEST_GALLERY)
    few = min(size, outside // _OTHERS_PER_MEMBER)
    whole = few * (1 + _OTHERS_PER_MEMBER)
    return GroupRates(
        len(group.faces),
        len(np.unique(group.faces.people)),
        compare_decisions(group),
        identify_decisions(group, size, faces_each, rng) if size else None,
        identify_decisions(mixed, whole, faces_each, rng, minority=few) if few else None,
    )
