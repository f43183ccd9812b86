"""Made-up people with a known structure: each is a point, and each photo adds noise to it."""

import numpy as np

from faceodds_model.training.samples import Samples

WIDTH = 24


def made_up_samples(people, photos, seed, width=WIDTH):
    """Cue 0 is the log of the photo's noise level; cue 1 means nothing."""
    world = np.random.default_rng(0)
    identity = world.normal(size=(width, width)) * np.geomspace(1.5, 0.2, width)[:, None]
    nuisance = world.normal(size=(width, width)) * np.geomspace(1.5, 0.2, width)[:, None]
    rng = np.random.default_rng(seed)
    owners = np.arange(people).repeat(photos)
    cues = rng.normal(0, 0.4, (len(owners), 2))
    noise = np.exp(cues[:, :1]) * rng.normal(size=(len(owners), width)) @ nuisance
    vectors = 3 + (rng.normal(size=(people, width)) @ identity)[owners] + noise
    return Samples.one_per_photo(vectors.astype(np.float32), owners, cues.astype(np.float32))


def missed(measure, templates, people, rate):
    """The share of true pairs that score below the threshold for this false-match rate."""
    upper = np.triu_indices(len(people), 1)
    scores, same = measure.score(templates, templates)[upper], (people[:, None] == people)[upper]
    return np.mean(scores[same] <= np.quantile(scores[~same], 1 - rate))
