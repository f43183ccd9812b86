"""The rules of grouping, on faces that are made to test them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceodds.index import nearest
from faceodds.sightings.seeds import Seeds
from faceodds.store.sighting_faces import Placed
from faceodds_model.decision import RATE_PER_SEARCH, Cohort
from faceodds_model.linkage import Linkage
from faceodds_model.model import Model, shipped_folder
from faceodds_model.vectors import unit

MODEL = Model.load(shipped_folder("sface"))
WIDTH = MODEL.layout.discriminants


def directions(rng, count):
    return unit(rng.standard_normal((count, WIDTH)))


def photos_of(rng, person, count, cosine=0.7):
    """Ordinary faces, with about this cosine between any two."""
    return cosine**0.5 * person + (1 - cosine) ** 0.5 * directions(rng, count)


def templates(vectors):
    return np.pad(vectors, ((0, 0), (0, MODEL.template_width - WIDTH))).astype(np.float32)


def grouped(*albums, photos=None, groups=None, recognised=None, shunned=None):
    """Each face's cluster. Its id is its place plus 1; `groups` are named after themselves."""
    faces = templates(np.vstack(albums))
    ids, none = np.arange(len(faces)) + 1, np.zeros(len(faces), np.int64)
    groups = none if groups is None else np.array(groups)
    photos = ids if photos is None else np.array(photos)
    strangers = templates(directions(np.random.default_rng(99), 64))
    linkage = Linkage(Cohort(MODEL, strangers, np.arange(64)), len(faces), RATE_PER_SEARCH)
    seeds = Seeds(linkage, len(faces))
    flags = none > 0 if recognised is None else np.array(recognised, bool)
    seeds.add(Placed(ids, photos, groups, groups, flags), faces)
    list(seeds.finish(shunned or {}))
    clustering = seeds.clustering()
    progress = list(clustering.steps())
    assert progress == sorted(progress)
    assert all(0 <= done <= 1 for done in progress)
    leaders = dict(zip(seeds.row_ids, seeds.row_ids[clustering.leaders], strict=True))
    return np.array([leaders[own] for own in np.where(groups, groups, ids)])


def partition(clusters):
    return sorted(np.flatnonzero(clusters == one).tolist() for one in set(clusters))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@given(st.integers(0, 999), st.lists(st.integers(1, 25), min_size=1, max_size=8))
def test_plain_people_are_found_in_any_order(seed, sizes):
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    faces = photos_of(rng, directions(rng, len(sizes))[people], len(people))
    assert partition(grouped(faces)) == partition(people)


@given(st.integers(0, 999))
def test_no_grouping_breaks_a_constraint(seed):
    rng, count = np.random.default_rng(seed), 40
    faces = photos_of(rng, directions(rng, 2)[rng.integers(2, size=count)], count)
    photos = np.append(np.arange(10) + 100, rng.integers(20, size=count - 10))
    groups = np.append(rng.integers(1001, 1004, size=10), np.zeros(count - 10, int))
    shunned = {int(one): {int(rng.choice(groups[:10]))} for one in rng.integers(11, count, size=8)}
    clusters = grouped(faces, photos=photos, groups=groups, shunned=shunned)
    assert clusters[:10].tolist() == groups[:10].tolist()
    assert len(set(zip(clusters, photos, strict=True))) == count
    assert not any(clusters[one - 1] in others for one, others in shunned.items())
    assert len(set(clusters)) < count - 10


def test_a_run_of_blends_does_not_chain_two_people(rng):
    ada, bob = directions(rng, 2)
    shares = np.linspace(0, 1, 21)[:, None]
    blends = photos_of(rng, unit(shares * ada + (1 - shares) * bob), 21)
    clusters = grouped(photos_of(rng, ada, 10), photos_of(rng, bob, 10), blends)
    assert set(clusters[:10]).isdisjoint(clusters[10:20])


def test_relatives_who_are_seen_often_stay_apart(rng):
    family, first, second = directions(rng, 3)
    brothers = [photos_of(rng, unit(family * 1.1 + own), 60) for own in (first, second)]
    assert partition(grouped(*brothers)) == [list(range(60)), list(range(60, 120))]


def test_a_face_between_two_who_were_seen_together_stays_alone(rng):
    ada, bob = directions(rng, 2)
    albums = photos_of(rng, ada, 8), photos_of(rng, bob, 8), unit(ada + bob)[None]
    groups = [1001] * 8 + [1002] * 8 + [0]
    assert grouped(*albums, groups=groups)[-1] in (1001, 1002)
    assert grouped(*albums, groups=groups, photos=[*range(8), *range(8), 9])[-1] == 17


def test_bursts_of_near_copies_join_their_person(rng):
    shots = photos_of(rng, directions(rng, 1), 5)
    assert len(set(grouped(*(photos_of(rng, shot, 20, cosine=0.98) for shot in shots)))) == 1


def test_a_stranger_who_was_recognised_once_draws_no_more_of_their_faces(rng):
    faces, groups = photos_of(rng, directions(rng, 1), 6), [1001, 0, 0, 0, 0, 0]
    assert set(grouped(faces, groups=groups)) == {1001}
    assert partition(grouped(faces, groups=groups, recognised=groups)) == [[0], [1, 2, 3, 4, 5]]


def test_a_collection_too_large_to_compare_whole_is_still_grouped(rng, monkeypatch):
    monkeypatch.setattr(nearest, "LIST_SIZE", 64)
    people = np.repeat(np.arange(1000), 5)
    clusters = grouped(photos_of(rng, directions(rng, 1000)[people], len(people)))
    whole = {tuple(one) for one in partition(clusters)} & {tuple(one) for one in partition(people)}
    assert len(whole) > 980
