"""The whole fit, from labelled photos to the two files."""

from pathlib import Path

import numpy as np
from rich.console import Console

from faceodds.datasets.photos import read_labelled_photos
from faceodds.errors import InvalidInputError
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.runtime.linear_maps import DETECTOR_FILE, PROJECTION_FILE
from tools.fit_builtin.projection import describe_labelled, fit_projections
from tools.fit_builtin.stages import fit_stages
from tools.fit_builtin.storage import write_maps
from tools.fit_builtin.teacher_labels import choose_photos, label, with_harder_copies
from tools.fit_builtin.verdict import fit_verdict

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
    labels = with_harder_copies(labelled, rng)
    report(f"Fitting the landmarks on {len(labels)} faces")
    stages = fit_stages(labels, rng)
    report("Fitting the face classifier")
    detector = stages | fit_verdict(labels, stages, rng)
    report("Fitting the projection")
    projections = fit_projections(labels, describe_labelled(labels, detector))
    write_maps(output / DETECTOR_FILE, detector)
    write_maps(output / PROJECTION_FILE, projections)
