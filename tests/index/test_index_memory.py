"""What the index keeps in memory. Erasure shows only in the bytes, so these tests look inside."""

import tracemalloc

import numpy as np
import pytest

from faceodds.index.fast_scan import FastScan
from faceodds.index.quantizer import Quantizer
from faceodds_model.vectors import unit
from tests.index.indexed import filled, random_templates


def unit_vectors(count, width):
    return unit(np.random.default_rng(0).standard_normal((count, width), "f"))


@pytest.mark.parametrize("width", [7, 128, 201, 400])
def test_the_fast_scan_estimates_every_row_of_every_segment(width):
    vectors, quantizer = unit_vectors(700, width), Quantizer(width)
    scan = FastScan(quantizer, segment_rows=256)
    rows = np.arange(700, dtype=np.int32)
    scan.write(rows[:333], quantizer.encode(-vectors[:333]))
    for part in np.array_split(np.random.default_rng(1).permutation(rows), 5):
        scan.write(part, quantizer.encode(vectors[part]))

    estimates, found = scan.best(vectors[:1], 700)
    assert sorted(found[0]) == rows.tolist()
    assert (np.diff(estimates[0]) <= 0).all()
    errors = estimates[0] - vectors[found[0]] @ vectors[0]
    assert np.abs(errors).max() < 0.2
    assert errors.std() < 0.055


def test_a_face_gets_the_same_code_in_any_batch():
    vectors, quantizer = unit_vectors(300, 128), Quantizer(128)
    alone = np.vstack([quantizer.rotate(vector[None]) for vector in vectors])
    assert np.array_equal(alone, quantizer.rotate(vectors))


def test_deleting_overwrites_the_template_and_its_codes(sface_model):
    index, templates = filled(sface_model, np.arange(2000))
    person = int(index.cohort.people[0])
    stored = templates[person].astype(np.float16).tobytes()
    faiss_index = index._scan._segments[0].index
    assert stored in bytes(index._rows._memory)
    assert faiss_index.reconstruct(person).any()

    index.replace_people([person], [], [], templates[:0])
    assert stored not in bytes(index._rows._memory)
    assert not faiss_index.reconstruct(person).any()
    assert not (index.cohort.templates == templates[person]).all(axis=1).any()


def test_memory_stays_flat_while_people_come_and_go(sface_model):
    index, _ = filled(sface_model, np.arange(2000) * 100)
    templates = random_templates(sface_model, 500)

    def churn(rounds):
        for start in rounds:
            ids = np.arange(start, start + 500) * 100
            index.replace_people(ids - 200_000, ids, ids, templates)
            index.neighbourhood(templates[0], 5)
        return tracemalloc.get_traced_memory()[0], len(index._rows._memory), len(index._scan)

    tracemalloc.start()
    try:
        heap, *mapped = churn(range(2000, 7000, 500))
        later_heap, *later_mapped = churn(range(7000, 40_000, 500))
    finally:
        tracemalloc.stop()
    assert index.faces == 2000
    assert later_mapped == mapped
    assert later_heap < heap + 50_000
