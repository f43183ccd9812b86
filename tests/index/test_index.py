import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.images.photo import open_photo
from faceodds.index.cohort_sample import cohort_keys
from faceodds.index.gallery_index import EXACT_SCAN_FACES, GalleryIndex
from faceodds_model.decision import COHORT_SIZE
from faceodds_model.measures.measure import DEFAULT_MEASURE, SUMMARIES
from faceodds_model.model import Model, shipped_folder
from tests.index.indexed import PlainGallery, filled, near, random_templates


def contents(faces):
    return faces.face_ids.tolist(), faces.person_ids.tolist(), faces.templates.tobytes()


def answer(index, probe, limit=5):
    found = index.neighbourhood(probe, limit)
    cohort = found.cohort.people.tolist(), found.cohort.templates.tobytes()
    return contents(found), cohort, found.gallery_people


def test_an_empty_gallery_has_an_empty_neighbourhood(sface_model):
    probe = random_templates(sface_model, 1)[0]
    found = GalleryIndex(sface_model).neighbourhood(probe, 5)
    assert found.templates.shape == (0, sface_model.template_width)
    assert (found.gallery_people, len(found.cohort.people)) == (0, 0)


def test_a_small_gallery_is_returned_whole_and_cannot_be_altered_by_a_caller(sface_model):
    index, templates = filled(sface_model, np.arange(EXACT_SCAN_FACES) // 2)
    found = index.neighbourhood(templates[0], 1)
    assert np.array_equal(found.templates, templates)
    assert found.templates.dtype == np.float32
    with pytest.raises(ValueError, match="read-only"):
        found.templates[0] = 0


@pytest.fixture(scope="module", params=["sface", pytest.param("mbf", marks=pytest.mark.thorough)])
def large_gallery(request):
    """The search vectors of `mbf` are wide, and get coarser codes."""
    model = Model.load(shipped_folder(request.param))
    return model, *filled(model, np.arange(20_000))


@pytest.mark.parametrize("measure", SUMMARIES)
def test_a_large_gallery_shortlists_the_best_faces_of_every_measure(large_gallery, measure):
    model, index, templates = large_gallery
    probes = random_templates(model, 10, seed=1)
    best = np.argsort(-model.measures[measure].score(probes, templates))[:, :10]
    shortlists = [index.neighbourhood(probe, 10, measure).face_ids for probe in probes]
    assert max(map(len, shortlists)) < 200
    recall = np.mean(list(map(np.isin, best, shortlists)))
    assert recall >= (0.98 if measure == DEFAULT_MEASURE else 0.85)


def test_real_people_are_found_among_many_strangers(sface_model, weights_dir, orl):
    pipeline = load_pipeline("sface", weights_dir=weights_dir)
    photos = [path for paths in list(orl.values())[:8] for path in paths[:2]]
    faces = [pipeline.find(open_photo(path.read_bytes()))[0] for path in photos]
    real = sface_model.project(pipeline.encode(faces, mirror=False))
    enrolled = np.vstack([real[::2], random_templates(sface_model, 5000)])
    index, _ = filled(sface_model, np.arange(len(enrolled)), enrolled)
    for person, probe in enumerate(real[1::2]):
        assert person in index.neighbourhood(probe, 1).person_ids


@pytest.mark.parametrize("limit", [1, 1000])
def test_people_with_many_faces_do_not_crowd_out_the_rest(sface_model, limit):
    people = np.repeat(np.arange(1100), [1000] + [50] * 99 + [2] * 1000)
    probe = random_templates(sface_model, 1, seed=1)[0]
    templates = random_templates(sface_model, len(people))
    templates[people < 100] = near(probe, (people < 100).sum())
    index, _ = filled(sface_model, people, templates)

    listed, counts = np.unique(index.neighbourhood(probe, limit).person_ids, return_counts=True)
    assert len(listed) >= limit
    assert np.array_equal(counts, np.bincount(people)[listed])


def test_ordinary_limits_share_one_shortlist(sface_model):
    index, templates = filled(sface_model, np.arange(3000))
    assert answer(index, templates[0], 1) == answer(index, templates[0], 100)


def test_ties_fall_the_same_way_whatever_the_order_of_enrollment(sface_model):
    ids = np.arange(4000)
    templates = random_templates(sface_model, 2)[ids % 2]
    forwards, backwards = GalleryIndex(sface_model), GalleryIndex(sface_model)
    forwards.add(ids, ids, templates)
    backwards.add(ids[::-1], ids[::-1], templates[::-1])
    assert answer(forwards, templates[0]) == answer(backwards, templates[0])
    assert set(forwards.neighbourhood(templates[0], 5).face_ids[:5]) == {0, 2, 4, 6, 8}


writes = st.tuples(
    st.sampled_from(["add", "replace", "delete"]), st.sampled_from([1, 7, 300, 1500, 3000])
)


@settings(max_examples=20)
@given(
    st.lists(writes, min_size=2, max_size=8), st.sampled_from([1, 37, 2**40]), st.integers(0, 99)
)
def test_any_history_answers_as_a_plain_dict_and_a_fresh_index_do(
    sface_model, history, id_step, seed
):
    rng = np.random.default_rng(seed)
    index, plain = GalleryIndex(sface_model), PlainGallery(sface_model)
    for kind, count in history:
        people = rng.integers(3000, size=count) * id_step
        if kind == "add":
            index.add(*plain.add(people))
        else:
            changed = people if kind == "replace" else rng.permutation(plain.people())[:count]
            plain.remove(changed)
            index.replace_people(changed, *plain.add(people if kind == "replace" else people[:0]))

        face_ids, person_ids, templates = plain.arrays()
        assert (index.faces, index.people) == (len(face_ids), len(plain.people()))
        probe = templates[face_ids.argmax()] if len(face_ids) else np.ones(templates.shape[1], "f")
        found = index.neighbourhood(probe, 5)
        assert contents(found) == contents(plain.faces_of(found.person_ids))
        assert face_ids.max(initial=-1) == found.face_ids.max(initial=-1)
        lowest = {}
        for row in np.lexsort((face_ids, cohort_keys(templates))):
            lowest.setdefault(person_ids[row], row)
        assert np.array_equal(
            found.cohort.templates, templates[list(lowest.values())[:COHORT_SIZE]]
        )

        restarted = GalleryIndex(sface_model)
        for chunk in np.array_split(rng.permutation(len(face_ids)), 3):
            restarted.add(face_ids[chunk], person_ids[chunk], templates[chunk])
        assert answer(index, probe) == answer(restarted, probe)


def test_the_same_faces_give_the_same_cohort_under_any_ids(sface_model):
    index, templates = filled(sface_model, np.arange(4 * COHORT_SIZE))
    other, ids = GalleryIndex(sface_model), np.arange(len(templates)) + 10**6
    other.add(ids, ids, templates[::-1])
    assert np.array_equal(other.cohort.templates, index.cohort.templates)


def test_the_cohort_refills_as_its_people_are_deleted_and_others_arrive(sface_model):
    index, templates = filled(sface_model, np.arange(8 * COHORT_SIZE))
    nobody = [], [], templates[:0]
    seen = set()
    for _ in range(8):
        members = index.cohort.people.tolist()
        assert len(set(members) - seen) == COHORT_SIZE
        seen.update(members)
        index.replace_people(members, *nobody)
    index.add([10**6], [10**6], templates[:1])
    assert index.cohort.people.tolist() == [10**6]


def test_searches_in_threads_never_see_half_a_write(sface_model):
    index, templates = filled(sface_model, np.arange(EXACT_SCAN_FACES - 50))
    probe = random_templates(sface_model, 1, seed=1)[0]
    watched, triple = 10**6, np.arange(3)
    index.add(10**6 + triple, [watched] * 3, near(probe, 3))
    finished = threading.Event()

    def search():
        versions = set()
        while not finished.is_set():
            found = index.neighbourhood(probe, 5)
            faces = found.face_ids[found.person_ids == watched]
            assert np.array_equal(faces, faces[0] + triple)
            versions.add(faces[0])
        return versions

    def replace():
        for version in range(1, 100):
            faces = 10**6 + 3 * version + triple
            index.replace_people([watched], faces, [watched] * 3, near(probe, 3))
            assert faces[0] in index.neighbourhood(probe, 5).face_ids

    def grow():
        for start in range(2000, 8000, 100):
            ids = np.arange(start, start + 100)
            index.add(ids, ids, random_templates(sface_model, 100, seed=start))

    with ThreadPoolExecutor(5) as pool:
        searches = [pool.submit(search) for _ in range(3)]
        try:
            for writer in [pool.submit(replace), pool.submit(grow)]:
                writer.result()
        finally:
            finished.set()
        assert len(set().union(*(search.result() for search in searches))) > 1
    assert index.faces == len(templates) + 3 + 6000


def test_importing_the_index_does_not_import_faiss():
    check = "import sys, faceodds.index.gallery_index; sys.exit('faiss' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
