import itertools
import shutil

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from faceodds.errors import InvalidInputError
from faceodds.faces.encoders.builtin.encoder import load_builtin
from faceodds.faces.images.photo import open_photo
from tools.fit_builtin.fit import fit_builtin
from tools.fit_builtin.regression import fit_classifier, fit_ridge
from tools.fit_builtin.teacher_labels import is_taught


def copy_people(people, folder, *, taught):
    names = (name for n in itertools.count() if is_taught(name := f"person {n}") == taught)
    for paths, name in zip(people, names, strict=False):
        (folder / name).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, folder / name)


@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
def test_ridge_agrees_with_scikit_learn(shape):
    random = np.random.default_rng(0)
    inputs = random.normal(1, 2, shape).astype(np.float32)
    targets = inputs[:, :3] + random.normal(5, 1, (len(inputs), 3))
    expected = Ridge(1.5 * inputs.var(axis=0).sum()).fit(inputs, targets).predict(inputs)
    assert np.allclose(fit_ridge(inputs, targets, 1.5).apply(inputs), expected, atol=0.06)


def test_the_classifier_learns_what_no_line_separates():
    random = np.random.default_rng(0)
    points = random.normal(0, 1, (4000, 2)).astype(np.float32).repeat(20, axis=1)
    positive = points[:, 0] * points[:, -1] > 0
    hidden, verdict = fit_classifier(points[positive], points[~positive], random)
    log_odds = verdict.apply(np.maximum(hidden.apply(points), 0))[:, 0]
    assert np.mean((log_odds > 0) == positive) > 0.9


def test_people_kept_for_evaluation_are_not_fitted_on(orl, tmp_path, weights_dir):
    copy_people(orl.values(), tmp_path / "photos", taught=False)
    with pytest.raises(InvalidInputError, match="Only 0 faces"):
        fit_builtin(tmp_path / "photos", tmp_path / "arrays", weights_dir, seed=0)


@pytest.mark.slow
def test_a_seeded_fit_repeats_and_tells_new_people_apart(orl, tmp_path, weights_dir):
    people = list(orl.values())
    copy_people(people[5:], tmp_path / "photos", taught=True)
    for name in ("one", "other"):
        fit_builtin(tmp_path / "photos", tmp_path / name, weights_dir, seed=0)
    pipeline = load_builtin(tmp_path / "one")
    assert pipeline.fingerprint == load_builtin(tmp_path / "other").fingerprint
    faces = [
        pipeline.locate(open_photo(path.read_bytes())) for own in people[:5] for path in own[:5]
    ]
    features = pipeline.encode(faces, mirror=False)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    nearest = (features @ features[::5].T).argmax(axis=1)
    assert np.mean(nearest == np.arange(5).repeat(5)) >= 0.9
