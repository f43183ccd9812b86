"""Prints the figures of docs/reference/accuracy.md: python -m benchmarks.accuracy DATA

DATA holds lfw/, orl/ and cfp/, each as <person>/<photo>, and lfw-pairs.txt. Everything goes through
the service's own pipeline, decision code and defaults.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import against_opencv
from benchmarks.decision_tables import cell, decision_tables, searches
from benchmarks.face_sets import face_sets
from faceodds.cli.progress import progress_display
from faceodds.engine.models import pipeline_for, read_model
from faceodds.modelling.card import table
from faceodds.modelling.report_tables import percent
from faceodds.modelling.training_set import Extraction
from faceodds.process.cores import usable_cores
from faceodds_model.decision import is_someone_else
from faceodds_model.evaluation.faces import Scored, pair_masks
from faceodds_model.evaluation.plots import reliability_plot
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import SHIPPED_MODELS
from tools.ship_model import figures

FACES_EACH = (1, 2, 5, 9)
PLOTTED = {"LFW": (3, 100, 2500), "ORL": (20,), "CFP frontal": (100,)}
LABEL_CHECKS = 2000


def show(title, heads, rows):
    print(f"\n### {title}\n\n{table(heads, rows)}", flush=True)


def as_embeddings(faces, model):
    """What /v1/embed gives is mirrored and has no cues, so nothing is refused for quality."""
    bare = model.layout.bare(faces.mirrored)
    return replace(faces, plain=bare, mirrored=bare, enrollable=faces.found, usable=faces.found)


def several_faces(model, measure, sets):
    rows = []
    for name in ("ORL", "CFP frontal"):
        scored = Scored(model, measure, sets[name])
        found = (searches(scored, 20, each) for each in FACES_EACH)
        rows.append([name, *(cell(one.strangers_named, one.missed) for one in found)])
    title = f"{model.name}: photos enrolled each, 20 people, strangers named / enrolled missed"
    show(title, ["Set", *map(str, FACES_EACH)], rows)


def refused_as_someone_else(model, faces, pairs):
    probes, references = np.nonzero(pairs & faces.usable[:, None] & faces.usable)
    tried = np.random.default_rng(0).permutation(len(probes))[:LABEL_CHECKS]
    refused = [
        is_someone_else(model, faces.mirrored[probe], faces.mirrored[[reference]])
        for probe, reference in zip(probes[tried], references[tried], strict=True)
    ]
    return percent(np.mean(refused)) if refused else "-"


def enrollment(model, sets):
    rows = [
        [
            name,
            *(
                percent(ok[faces.probes].mean())
                for ok in (faces.found, faces.usable, faces.enrollable)
            ),
            *(refused_as_someone_else(model, faces, pairs) for pairs in pair_masks(faces)),
        ]
        for name, faces in sets.items()
    ]
    heads = ["Set", "Face found", "Usable", "Enrollable", "409, own photo", "409, another's"]
    show(f"{model.name}: quality and the check on labels", heads, rows)


def show_arithmetic(source, options):
    """The card's figures again."""
    pipeline = pipeline_for(source, options.weights_dir, usable_cores())
    extraction = Extraction(pipeline, options.cache_dir, threads=usable_cores())
    with progress_display() as progress:
        print(figures(source.model, face_sets(options.data, source.model, extraction, progress)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append", help="by default, every shipped model")
    parser.add_argument("--measure", default=DEFAULT_MEASURE)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    parser.add_argument("--plots", type=Path, help="a folder for the reliability plots")
    parser.add_argument(
        "--arithmetic",
        action="store_true",
        help="only the card's figures, in this processor's arithmetic, not f32",
    )
    options = parser.parse_args()
    for source in map(read_model, options.model or SHIPPED_MODELS):
        if options.arithmetic:
            show_arithmetic(source, options)
            continue
        model, measure = source.model, options.measure
        pipeline = pipeline_for(source, options.weights_dir, usable_cores(), full_precision=True)
        extraction = Extraction(pipeline, options.cache_dir, threads=usable_cores())
        print(f"\n## {model.name} ({model.fingerprint}), {measure}")
        with progress_display() as progress:
            sets = face_sets(options.data, model, extraction, progress)
        if measure != DEFAULT_MEASURE:  # The model's card has those.
            print(*decision_tables(model, measure, sets), sep="\n\n")
        several_faces(model, measure, sets)
        enrollment(model, sets)
        bare = {name: as_embeddings(faces, model) for name, faces in sets.items()}
        print("\n### By embeddings", *decision_tables(model, measure, bare), sep="\n\n")
        if options.plots:
            scored = {name: Scored(model, measure, sets[name]) for name in PLOTTED}
            curves = {
                f"{name}, {size:,} people": searches(scored[name], size).reliability
                for name, sizes in PLOTTED.items()
                for size in sizes
            }
            figure = reliability_plot(curves, f"{model.name}: probability against what happened")
            figure.savefig(options.plots / f"reliability-{model.name}.png", dpi=110)
        if model.name == "sface":
            with progress_display() as progress:
                rows = against_opencv.rows(options, model, extraction, progress)
            show("sface against OpenCV, on LFW", against_opencv.HEADS, rows)


if __name__ == "__main__":
    main()
