"""builtin on LFW's ten folds, detection included.

The shipped projection has seen some of the people in every fold. So for each fold it is fitted
again, with the measure, on the taught people outside that fold; to save time, without the harder
copies. A pair that lacks a face is an error.
"""

from pathlib import Path

import numpy as np
import typer

from faceodds.datasets.pairs_file import read_pairs
from faceodds.datasets.photos import read_labelled_photos
from faceodds.faces.encoders.builtin.descriptors import describe
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.images.photo import open_photo
from faceodds.faces.runtime.linear_maps import DETECTOR_FILE, SHIPPED_FOLDER, read_maps
from faceodds_model.evaluation.pairs import cross_validated
from faceodds_model.training.fit import Source, fit_optimal
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import Settings
from tools.fit_builtin.projection import describe_labelled, fit_projections
from tools.fit_builtin.teacher_labels import choose_photos, label

MEASURES = ("optimal", "cosine")


def describe_central_faces(photos, pipeline):
    described = {}
    for photo in photos:
        for face in pipeline.find(open_photo(photo.path.read_bytes()), choose="central"):
            described[photo] = describe(face.photo, face.landmarks)
    return described


def project(projections, descriptors):
    return np.hstack([linear.apply(descriptors[space]) for space, linear in projections.items()])


def score_fold(pairs, described, labels, descriptors, spaces):
    """Each measure's scores; NaN where a face was not found."""
    tested = {photo.person for pair in pairs for photo in (pair.first, pair.second)}
    rows = [row for row, labelled in enumerate(labels) if labelled.person not in tested]
    labels = [labels[row] for row in rows]
    descriptors = {space: values[rows] for space, values in descriptors.items()}
    projections = fit_projections(labels, descriptors)
    people = np.unique([labelled.person for labelled in labels], return_inverse=True)[1]
    samples = Samples.one_per_photo(project(projections, descriptors), people)
    fitted = fit_optimal(samples, Source(spaces=spaces), Settings())

    def templates(photos):
        features = np.array([project(projections, described[photo]) for photo in photos])
        return fitted.projector.project(features, None)

    found = [n for n, pair in enumerate(pairs) if {pair.first, pair.second} <= described.keys()]
    first, second = (
        templates(pairs[n].first for n in found),
        templates(pairs[n].second for n in found),
    )
    scores = np.full((len(MEASURES), len(pairs)), np.nan)
    scores[:, found] = [fitted.measures[name].score_pairs(first, second) for name in MEASURES]
    return scores


def main(lfw: Path, pairs_file: Path, weights_dir: Path | None = None):
    photos = read_labelled_photos(lfw).photos
    pairs = sorted(read_pairs(pairs_file, photos), key=lambda pair: pair.fold)
    pipeline = load_pipeline("builtin")
    wanted = {photo for pair in pairs for photo in (pair.first, pair.second)}
    described = describe_central_faces(wanted, pipeline)
    print(f"No face found in {len(wanted) - len(described)} of {len(wanted)} photos", flush=True)
    labels = list(label(choose_photos(photos), load_pipeline("sface", weights_dir=weights_dir)))
    descriptors = describe_labelled(labels, read_maps(SHIPPED_FOLDER / DETECTOR_FILE)[0])
    folds = np.array([pair.fold for pair in pairs])
    by_fold = ([pair for pair in pairs if pair.fold == fold] for fold in np.unique(folds))
    scores = [score_fold(own, described, labels, descriptors, pipeline.spaces) for own in by_fold]
    for name, row in zip(MEASURES, np.hstack(scores), strict=True):
        result = cross_validated(row, np.array([pair.same for pair in pairs]), folds)
        print(f"{name}: {result.accuracy:.2%}, standard error {result.standard_error:.2%}")


if __name__ == "__main__":
    typer.run(main)
