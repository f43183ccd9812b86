import shutil
import stat
from copy import copy as shallow_copy
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from faceodds.datasets.alterations import ALTERATIONS
from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.feature_cache import open_cache
from faceodds.datasets.photos import LabelledPhoto
from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.face import CUE_NAMES
from faceodds.faces.images.photo import open_photo


@pytest.fixture(scope="module")
def pipeline(weights_dir):
    return load_pipeline("sface", weights_dir=weights_dir, threads=2)


@pytest.fixture(scope="module")
def photos(portraits):
    return [LabelledPhoto(path.parent.name, path) for path in portraits[0]]


def cached_rows(folder, pipeline):
    with open_cache(folder, f"{pipeline.fingerprint}.{pipeline.arithmetic}") as cache:
        return cache._connection.execute("SELECT count(*) FROM faces").fetchone()[0]


def test_features_are_the_pipelines_own_in_the_photos_order(pipeline, photos):
    features = embed_photos(photos[:3], pipeline, None, threads=2)
    faces = pipeline.find(open_photo(photos[2].path.read_bytes()))
    assert np.array_equal(features.plain[2], pipeline.encode(faces, mirror=False)[0])
    assert np.array_equal(features.mirrored[2], pipeline.encode(faces, mirror=True)[0])
    assert features.quality[2].score == pytest.approx(faces[0].quality.score, abs=1e-5)


def test_a_photo_with_no_face_keeps_its_row_and_another_kind_of_file_is_reported(
    pipeline, photos, tmp_path
):
    Image.new("L", (100, 100)).save(tmp_path / "wall.png")
    (tmp_path / "notes.txt").write_text("not a photo")
    others = [LabelledPhoto("x", tmp_path / name) for name in ("wall.png", "notes.txt", "gone")]
    features = embed_photos([*others, photos[0]], pipeline, None)
    assert features.found.tolist() == features.usable.tolist() == [False, True]
    assert [entry.where for entry in features.passed_over] == [str(p.path) for p in others[1:]]


def test_the_cache_goes_by_content_and_is_private(pipeline, photos, tmp_path):
    cache, copy = tmp_path / "cache", replace(photos[0], path=tmp_path / "copy")
    first = embed_photos(photos[:2], pipeline, cache)
    shutil.copy(photos[0].path, copy.path)
    assert np.array_equal(embed_photos([copy], pipeline, cache).plain[0], first.plain[0])
    assert cached_rows(cache, pipeline) == 2
    shutil.copy(photos[1].path, copy.path)
    assert np.array_equal(embed_photos([copy], pipeline, cache).plain[0], first.plain[1])
    embed_photos([replace(copy, eyes=((28, 50), (62, 50)))], pipeline, cache)
    assert cached_rows(cache, pipeline) == 3
    assert {stat.S_IMODE(file.stat().st_mode) for file in cache.iterdir()} == {0o600}


def test_an_interrupted_run_keeps_what_it_had_done(pipeline, photos, tmp_path):
    def interrupt(count):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        embed_photos(photos, pipeline, tmp_path, on_progress=interrupt)
    assert 0 < cached_rows(tmp_path, pipeline) < len(photos)


def test_each_arithmetic_has_a_cache_of_its_own(pipeline, photos, tmp_path):
    other = shallow_copy(pipeline)
    other.arithmetic = "other"
    for one in (pipeline, other):
        embed_photos(photos[:1], one, tmp_path)
    assert len(list(tmp_path.glob("*.sqlite"))) == 2


def test_a_damaged_cache_is_named(pipeline, photos, tmp_path):
    embed_photos(photos[:1], pipeline, tmp_path)
    next(tmp_path.glob("*.sqlite")).write_bytes(b"rubbish" * 1000)
    with pytest.raises(SetupError, match="Delete it"):
        embed_photos(photos[:1], pipeline, tmp_path)


@pytest.mark.parametrize(
    ("degradation", "cue"),
    [("dark", "brightness"), ("blurred", "sharpness"), ("small", "log_size")],
)
def test_a_degraded_copy_is_worse_in_its_own_way_and_the_same_each_time(
    pipeline, photos, degradation, cue
):
    taken, worse, again = (
        embed_photos(photos[:1], pipeline, None, alteration=kind)
        for kind in (None, ALTERATIONS[degradation], ALTERATIONS[degradation])
    )
    assert worse.found[0]
    assert worse.cues[0, CUE_NAMES.index(cue)] < taken.cues[0, CUE_NAMES.index(cue)] - 0.2
    assert np.array_equal(worse.plain, again.plain)
