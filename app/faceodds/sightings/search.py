"""The sightings of a face: those that match it, and the groups that it would join."""

import math
from collections.abc import Sequence

import numpy as np

from faceodds.access.caller import Caller
from faceodds.access.gallery import OpenGallery
from faceodds.calls import Scoring
from faceodds.defaults import DEFAULT_MEASURE
from faceodds.engine.probes import Probe
from faceodds.engine.service import Service
from faceodds.errors import InvalidInputError, NotFoundError
from faceodds.index.gallery_index import GalleryIndex
from faceodds.index.shortlist import SAME_SHORTLIST_UP_TO, WIDENING
from faceodds.matching.also_matches import other_match, search_for_others
from faceodds.matching.inputs import read_one_probe
from faceodds.matching.search import search
from faceodds.process.allowance import current_allowance
from faceodds.records import Paging
from faceodds.sighting_calls import SightingSearch, SoughtFace
from faceodds.sighting_records import FoundSightings
from faceodds.sightings.exemplars import FACES_PER_PERSON, varied_rows
from faceodds.sightings.rivals import Rivals, sample_of_group
from faceodds.store import groups, sighting_lists
from faceodds.store.database import Reader
from faceodds.store.embeddings import templates_of
from faceodds.store.faces import faces_of
from faceodds.store.galleries import read_gallery
from faceodds.store.groups import Membership
from faceodds.store.people import person_labelled, read_person
from faceodds.store.records import PersonRecord
from faceodds.store.sighting_lists import Chosen
from faceodds_model.decision import rank_people
from faceodds_model.linkage import Linkage
from faceodds_model.model import Model
from faceodds_model.vectors import Floats

# Outside the groups that match. Both databases take this many ids in one query.
MOST_SINGLE_MATCHES = 25_600
_GROUPS_TRIED = 8


def search_sightings(
    service: Service, caller: Caller, gallery_name: str, call: SightingSearch
) -> FoundSightings:
    gallery, face = caller.gallery(gallery_name), None
    if call.person or call.person_id:
        with gallery.read() as connection:
            person = _person_sought(connection, gallery, call)
        found = sightings_of_person(gallery, person, call.max_false_match_rate)
    else:
        probe = read_sought_face(service, caller, call)
        found, face = sightings_of_face(gallery, probe, call.max_false_match_rate), probe.seen
    current_allowance().confirm()
    with gallery.snapshot() as connection:
        paging = Paging(call.limit, call.cursor)
        page = sighting_lists.list_sightings(connection, gallery.id, found, paging)
        total = sighting_lists.count_sightings(connection, found)
    return FoundSightings(
        face=face, sightings=page.items, total=total, next_cursor=page.next_cursor
    )


def read_sought_face(service: Service, caller: Caller, call: SoughtFace) -> Probe:
    probe = read_one_probe(service.probes, caller, call, call.face)
    if not probe.usable:  # "None found" would be taken for "never seen".
        raise InvalidInputError(
            "poor_quality", "The face is too poor to judge. Use a better photo."
        )
    return probe


def sightings_of_face(gallery: OpenGallery, probe: Probe, max_rate: float | None) -> Chosen:
    share = _share_of_rate(gallery, max_rate, ways=3 if gallery.index.people else 2)
    singles, joined = _matches(gallery, probe.template[None], share)
    named = {group.person_id for group in joined if group.person_id}
    matched = []
    if people := gallery.index.people:
        usual = max_rate or gallery.usual_rate(people)
        scoring = Scoring(max_false_match_rate=min(share, usual))
        ranking = search(gallery.model, gallery, probe, scoring, 1).ranking
        matched = ranking.people[ranking.matches].tolist()
    index = gallery.sighting_index()
    with gallery.read() as connection:
        rivals = Rivals(connection, gallery.model, index)
        named.update(one for one in matched if not rivals.object_to(probe.template, one))
        theirs = groups.groups_of_people(connection, named)
    return _chosen({*theirs, *(group.group_id for group in joined)}, singles)


def sightings_of_person(
    gallery: OpenGallery, person: PersonRecord, max_rate: float | None = None
) -> Chosen:
    unnamed = _unnamed_matches(gallery, person, _probes_of(gallery, person), max_rate)
    with gallery.read() as connection:
        theirs = groups.groups_of_people(connection, [person.id])
    return Chosen({*theirs, *unnamed.group_ids}, unnamed.sighting_ids)


def unnamed_sightings_of(gallery: OpenGallery, person: PersonRecord) -> Sequence[int]:
    """Their row ids. None are theirs for sure if they are enrolled under another label too."""
    probes = _probes_of(gallery, person)
    searches = search_for_others(gallery.model, gallery, probes) if len(probes) else ()
    with gallery.read() as connection:
        if any(other_match(connection, gallery.id, person.uuid, one) for one in searches):
            return ()
    unnamed = _unnamed_matches(gallery, person, probes, None)
    with gallery.read() as connection:
        return sighting_lists.sighting_row_ids(connection, gallery.id, unnamed)


def _probes_of(gallery: OpenGallery, person: PersonRecord) -> Floats:
    """None where there is nothing to search."""
    with gallery.read() as connection:
        has_sightings = read_gallery(connection, gallery.id).sightings > 0
        templates = templates_of(
            gallery.model, faces_of(connection, person) if has_sightings else ()
        )
    return templates[
        varied_rows(gallery.model, templates, FACES_PER_PERSON) if len(templates) else []
    ]


def _unnamed_matches(
    gallery: OpenGallery, person: PersonRecord, probes: Floats, max_rate: float | None
) -> Chosen:
    if not len(probes):
        return Chosen()
    share = _share_of_rate(gallery, max_rate, ways=2 * len(probes))
    singles, joined = _matches(gallery, probes, share)
    near = {*joined, *filter(None, singles.values())}
    unnamed = {group.group_id for group in near if not group.person_id}
    with gallery.read() as connection:
        others = groups.known_not_to_be(connection, person.id, group_ids=unnamed, row_ids=singles)
    possible = unnamed - others
    kept = {
        one: group
        for one, group in singles.items()
        if one not in others and (group is None or group.group_id in possible)
    }
    return _chosen({group.group_id for group in joined} & possible, kept)


def _share_of_rate(gallery: OpenGallery, max_rate: float | None, *, ways: int) -> float:
    """The rate must hold for all the ways together in which a stranger could be found."""
    faces = gallery.sighting_index().faces
    whole = max_rate or gallery.usual_rate(faces)
    return max(whole / ways, math.ulp(0))  # 0 would stand for the default.


def _chosen(group_ids: set[int], singles: dict[int, Membership | None]) -> Chosen:
    outside = [
        one for one, group in singles.items() if not group or group.group_id not in group_ids
    ]
    return Chosen(group_ids, outside[:MOST_SINGLE_MATCHES])


def _matches(
    gallery: OpenGallery, probes: Floats, share: float
) -> tuple[dict[int, Membership | None], set[Membership]]:
    """The sightings that match one of the probes, with their groups, and the groups that do."""
    model, index = gallery.model, gallery.sighting_index()
    linkage = Linkage(index.cohort, index.faces, share)
    singles: dict[int, Membership | None] = {}
    joined: set[Membership] = set()
    for probe in current_allowance().while_wanted(probes):
        nearest, matching = _nearest(model, index, probe, share)
        with gallery.read() as connection:
            group_of = groups.memberships(connection, nearest)
            near = dict.fromkeys(group_of[one] for one in nearest if one in group_of)
            samples = {
                one: sample_of_group(connection, model, one) for one in [*near][:_GROUPS_TRIED]
            }
        samples = {group: faces for group, faces in samples.items() if len(faces)}
        fitting = _would_join(linkage, probe, samples)
        matched = {one: group_of.get(one) for one in nearest[:matching]}
        # A face can match its sister's group too, though less well than its own.
        others = {
            group
            for group, faces in samples.items()
            if fitting
            and (group in fitting[1:] or group in matched.values())
            and linkage.show_two_people(samples[fitting[0]], faces)
        }
        joined |= set(fitting) - others
        singles |= {one: group for one, group in matched.items() if group not in others}
    return singles, joined


def _nearest(
    model: Model, index: GalleryIndex, probe: Floats, max_rate: float
) -> tuple[list[int], int]:
    """The row ids of the nearest sightings, best first, and how many of those match."""
    limit = SAME_SHORTLIST_UP_TO
    while True:
        nearby = index.neighbourhood(probe, limit)
        ranking = rank_people(
            model,
            DEFAULT_MEASURE,
            probe,
            nearby.templates,
            nearby.person_ids,
            gallery_people=nearby.gallery_people,
            cohort=nearby.cohort,
            limit=limit,
            max_false_match_rate=max_rate,
        )
        matching = int(np.count_nonzero(ranking.matches))
        if matching < limit or limit >= MOST_SINGLE_MATCHES:
            return ranking.people.tolist(), matching
        limit *= WIDENING


def _would_join(
    linkage: Linkage, probe: Floats, samples: dict[Membership, Floats]
) -> list[Membership]:
    """Best first."""
    if not samples:
        return []
    each_face = linkage.centroids_of(np.vstack([probe, *samples.values()]))
    own, *parts = np.split(each_face, np.cumsum([1, *map(len, samples.values())])[:-1])
    pairs = own.repeat(len(parts), axis=0), np.array([part.mean(axis=0) for part in parts])
    sizes = np.array([(1, group.size) for group in samples]).T
    scores, near = linkage.scores(*pairs), list(samples)
    fits = linkage.are_one_person(scores, *pairs, sizes)
    return [near[place] for place in np.argsort(-scores, kind="stable") if fits[place]]


def _person_sought(connection: Reader, gallery: OpenGallery, call: SightingSearch) -> PersonRecord:
    if call.person is None:
        return read_person(connection, gallery.id, str(call.person_id))
    if person := person_labelled(connection, gallery.id, call.person):
        return person
    raise NotFoundError("unknown_person", "This gallery has no person with that label.")
