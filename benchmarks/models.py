"""The table that compares the shipped models: python -m benchmarks.models DATA

DATA holds lfw/, orl/ and cfp/, each as <person>/<photo>. The method is that of the cards.
"""

import argparse
from pathlib import Path

from benchmarks import against_opencv
from benchmarks.decision_tables import cell, missed_by, missed_pairs, searches
from benchmarks.face_sets import cfp_sets, face_sets
from benchmarks.opencv_peer import OpenCVPeer
from faceodds.cli.progress import progress_display
from faceodds.datasets.photos import read_labelled_photos
from faceodds.engine.models import BY_STRENGTH, pipeline_for, read_model
from faceodds.modelling.card import table
from faceodds.modelling.training_set import Extraction
from faceodds.process.cores import usable_cores
from faceodds_model.evaluation.faces import Scored
from faceodds_model.measures.measure import DEFAULT_MEASURE

GALLERIES = (("LFW", 100), ("LFW", 2500), ("CFP frontal", 100), ("CFP profile on frontal", 100))


def pairs_row(name):
    return f"True pairs missed: {name}"


def model_column(name, options):
    source, threads = read_model(name), usable_cores()
    pipeline = pipeline_for(source, options.weights_dir, threads, full_precision=True)
    extraction, model = Extraction(pipeline, options.cache_dir, threads=threads), source.model
    with progress_display() as progress:
        sets = face_sets(options.data, model, extraction, progress)
    measure = model.measures[DEFAULT_MEASURE]
    column = {pairs_row(title): cell(missed_by(measure, faces)) for title, faces in sets.items()}
    for title, size in GALLERIES:
        found = searches(Scored(model, DEFAULT_MEASURE, sets[title]), size)
        column[f"Identify: {title}, {size:,} people"] = cell(found.strangers_named, found.missed)
    return column


def opencv_column(options):
    """On CFP. `benchmarks.accuracy` has LFW."""
    photos = read_labelled_photos(options.data / "cfp").photos
    faces = against_opencv.peer_faces(photos, OpenCVPeer(options.weights_dir), options.cache_dir)
    return {
        pairs_row(title): cell(missed_pairs(one.mirrored @ one.mirrored.T, one))
        for title, one in cfp_sets(faces, photos).items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    options = parser.parse_args()
    columns = {f"`{name}`": model_column(name, options) for name in BY_STRENGTH}
    titles = list(next(iter(columns.values())))
    columns["OpenCV"] = opencv_column(options)
    rows = [[title, *(column.get(title, "") for column in columns.values())] for title in titles]
    print(table(["", *columns], rows))


if __name__ == "__main__":
    main()
