from itertools import pairwise

import numpy as np
import pytest

from faceodds.index.gallery_index import GalleryIndex
from tests.index.indexed import filled, near, random_templates


def neighbours_by_face(blocks):
    found = {}
    for block in blocks:
        assert not (block.faces.person_ids == block.others.person_ids).any()
        for face, other in zip(block.faces.face_ids, block.others.face_ids, strict=True):
            found.setdefault(face, []).append(other)
    return found


@pytest.mark.parametrize("faces", [600, 3000])
def test_one_person_under_two_labels_is_each_other_s_nearest(sface_model, faces):
    people = np.maximum(np.arange(faces), 59)  # the first has sixty faces, all alike
    templates = random_templates(sface_model, faces)
    templates[:60] = near(templates[0], 60)
    templates[-1] = near(templates[0], 1, seed=1)
    templates[200] = near(templates[400], 1)
    index, _ = filled(sface_model, people, templates)

    blocks = list(index.nearest_pairs(3))
    found = neighbours_by_face(blocks)
    assert [len(found[face]) for face in range(faces)] == [3] * faces
    assert (found[200][0], found[400][0]) == (400, 200)
    assert {found[face][0] for face in range(60)} == {faces - 1}
    assert all(a.progress < b.progress for a, b in pairwise(blocks))
    assert blocks[-1].progress == 1
    for block in blocks:
        assert np.array_equal(block.faces.templates, templates[block.faces.face_ids])
        assert np.array_equal(block.others.templates, templates[block.others.face_ids])


@pytest.mark.parametrize("faces", [100, 1100])
def test_a_twin_who_was_told_apart_does_not_hide_a_duplicate(sface_model, faces):
    people = np.maximum(np.arange(faces), 39)  # the twin has forty faces
    templates = random_templates(sface_model, faces)
    templates[:40] = templates[50]
    templates[60] = near(templates[50], 1)
    index, _ = filled(sface_model, people, templates)
    assert 60 not in neighbours_by_face(index.nearest_pairs(3))[50]
    found = neighbours_by_face(index.nearest_pairs(3, apart={50: {39, 9999}, 39: {50}}))
    assert [len(found[face]) for face in range(faces)] == [3] * faces
    assert found[50][0] == found[0][0] == 60
    assert min(found[50]) >= 40


@pytest.mark.parametrize("faces", [3, 1100])
def test_a_gallery_with_too_few_other_faces_gives_the_pairs_it_has(sface_model, faces):
    index, _ = filled(sface_model, np.minimum(np.arange(faces), 1))
    found = neighbours_by_face(index.nearest_pairs(3))
    assert [found[face] for face in range(1, faces)] == [[0]] * (faces - 1)


def test_an_empty_gallery_has_nothing_to_pair(sface_model):
    index = GalleryIndex(sface_model)
    assert list(index.nearest_pairs()) == list(index.people_with_several_faces()) == []


def test_people_can_be_deleted_while_pairs_are_being_found(sface_model):
    index, templates = filled(sface_model, np.arange(3000))
    blocks = index.nearest_pairs(2)
    next(blocks)
    index.replace_people(range(1500, 3000), [], [], templates[:0])
    found = neighbours_by_face(blocks)
    assert max(found) == 1499
    assert np.max(list(found.values())) < 1500


def test_people_with_several_faces_come_whole_and_nobody_else_comes(sface_model):
    people = np.random.default_rng(0).integers(1000, size=1500)
    index, templates = filled(sface_model, people)
    seen = []
    for block in index.people_with_several_faces():
        expected = np.flatnonzero(np.isin(people, block.person_ids))
        expected = expected[np.argsort(people[expected], kind="stable")]
        assert np.array_equal(block.face_ids, expected)
        assert np.array_equal(block.templates, templates[expected])
        seen += np.unique(block.person_ids).tolist()
    assert seen == np.flatnonzero(np.bincount(people) > 1).tolist()
