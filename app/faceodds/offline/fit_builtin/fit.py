"""The whole fit, from labelled photos to the two files."""

from pathlib import Path

import numpy as np
from rich.console import Console

from faceodds.errors import InvalidInputError
from faceodds.faces.builtin.arrays import FINDER_FILE, PROJECTION_FILE, write_maps
from faceodds.faces.encoders import load_pipeline
from faceodds.offline.fit_builtin.lessons import choose_photos, label, with_harder_copies
from faceodds.offline.fit_builtin.projection import describe_lessons, fit_projections
from faceodds.offline.fit_builtin.stages import fit_stages
from faceodds.offline.fit_builtin.verdict import fit_verdict
from faceodds.offline.photos import read_labelled_photos

_FEWEST_FACES = 50


def fit_builtin(source: Path, output: Path, weights_dir: Path | None, seed: int) -> None:
    report = Console(stderr=True, log_path=False).log
    rng = np.random.default_rng(seed)
    photos = choose_photos(read_labelled_photos(source).photos)
    output.mkdir(parents=True, exist_ok=True)
    report(f"Labelling {len(photos)} photos with YuNet and SFace")
    labelled = list(label(photos, load_pipeline("sface", weights_dir=weights_dir)))
    if len(labelled) < _FEWEST_FACES:
        detail = f"Only {len(labelled)} faces may be fitted on; {_FEWEST_FACES} are needed."
        raise InvalidInputError("too_few_photos", detail)
    lessons = with_harder_copies(labelled, rng)
    report(f"Fitting the landmarks on {len(lessons)} faces")
    stages = fit_stages(lessons, rng)
    report("Fitting the face classifier")
    finder = stages | fit_verdict(lessons, stages, rng)
    report("Fitting the projection")
    projections = fit_projections(lessons, describe_lessons(lessons, finder))
    write_maps(output / FINDER_FILE, finder)
    write_maps(output / PROJECTION_FILE, projections)
