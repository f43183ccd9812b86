"""A batch enrolls as its items would one by one, though it searches and writes them together."""

import numpy as np
import pytest

from faceodds.calls import Scoring
from faceodds.engine.gallery_cache import LiveGallery
from faceodds.engine.models import read_model
from faceodds.engine.probes import Probe
from faceodds.index.gallery_index import GalleryIndex
from faceodds.matching.also_matches import search_for_others
from faceodds.matching.search import search
from tests.support.server import body_of

LABELS = ("Ada L", "Ada\u00a0L", "ada l", "Bob")


@pytest.fixture(scope="module")
def embedded(server, portraits):
    """The encoder, and `embeddings[person][photo]`."""
    replies = [[server.ask("embed", photo) for photo in photos[:3]] for photos in portraits[:3]]
    embeddings = [[reply["faces"][0]["embedding"] for reply in album] for album in replies]
    return replies[0][0]["encoder"], embeddings


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_ends_as_single_calls_do(server, embedded, seed):
    rng, (encoder, embeddings) = np.random.default_rng(seed), embedded
    items = [
        {
            "person": LABELS[rng.integers(len(LABELS))],
            "embedding": embeddings[rng.integers(3)][rng.integers(3)],
            "force": bool(rng.random() < 0.2),
            "metadata": {"n": int(rng.integers(2))} if rng.random() < 0.3 else None,
        }
        for _ in range(24)
    ]

    def outcomes_in_batches_of(size):
        shared, outcomes = {"gallery": server.new_gallery(), "encoder": encoder}, []
        for start in range(0, len(items), size):
            batch = shared | {"items": items[start : start + size]}
            outcomes += body_of(server.http.post("/v1/enroll/batch", json=batch))["items"]
        face_ids = [one["result"] and one["result"]["face_id"] for one in outcomes]
        told = [
            (one["result"]["person"], one["result"]["created"], face_ids.index(face_id))
            if face_id
            else one["problem"]["code"]
            for one, face_id in zip(outcomes, face_ids, strict=True)
        ]
        people = body_of(server.http.get(f"/v1/galleries/{shared['gallery']}/people"))["items"]
        return told, [(one["person"], one["faces"], one["metadata"]) for one in people]

    singly = outcomes_in_batches_of(1)
    assert outcomes_in_batches_of(12) == singly
    assert "not_this_person" in singly[0]
    assert len(singly[1]) == 3


@pytest.mark.parametrize("size", [40, 3000])
def test_the_screen_passes_every_face_that_matches_and_few_others(embedded, size):
    model, rng = read_model("sface").model, np.random.default_rng(0)
    enrolled, others = rng.normal(0, np.std(embedded[1]), (2, size, model.dimension))
    shares = np.linspace(0, 1, 120)[:, None]
    probes = shares * np.resize(enrolled, (120, model.dimension))
    probes += np.sqrt(1 - shares**2) * others[rng.integers(size, size=120)]
    index, ids = GalleryIndex(model), np.arange(size) + 1
    index.add(ids, ids, model.project(enrolled))
    settings = dict.fromkeys(LiveGallery.__annotations__)
    gallery = LiveGallery(**settings | {"index": index, "suspended": GalleryIndex(model)})
    templates = model.project(probes)
    searches = (search(model, gallery, Probe.of_template(one), Scoring(), 1) for one in templates)
    matches = np.array([one.ranking.matches[0] for one in searches])
    passed = np.array([one is not None for one in search_for_others(model, gallery, templates)])
    assert 30 < matches.sum() < 90
    assert passed[matches].all()
    assert passed[~matches].sum() < 10
