"""Trains a shipped model and writes its card: python -m tools.ship_model ENCODER DATA

DATA holds lfw/, orl/ and cfp/, each as <person>/<photo>. Only LFW people whose name has an even
CRC-32 are trained on; the card's figures come from the odd ones, ORL and CFP.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.decision_tables import decision_tables
from benchmarks.face_sets import PHOTOS_PER_PERSON, crc, face_sets, lfw_half
from faceodds.cli.progress import progress_display
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.modelling import card
from faceodds.modelling.model_folder import write_model
from faceodds.modelling.report_tables import with_interval
from faceodds.modelling.train import source_of
from faceodds.modelling.training_set import Extraction, build_training_set
from faceodds.process.cores import usable_cores
from faceodds_model.evaluation.faces import pair_masks
from faceodds_model.evaluation.pairs import tradeoff
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import SHIPPED_MODELS, shipped_folder
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model

# This copy of LFW is grey already.
DEGRADATIONS = ("dark", "blurred", "small")
SETTINGS = {"sface": Settings(), "builtin": Settings()}
FALSE_MATCH_RATE = 1e-4

DATA = """\
Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, University of Massachusetts,
2007), in a grey, recompressed copy: the people whose name has an even CRC-32, and at most 20 photos
of each. They are news photos of public figures, mostly adult, male and light-skinned. No photo is
shipped. The trained arrays are under the project's Apache-2.0 licence.

Made by `python -m tools.ship_model {name} DATA`, which also measured the figures below."""

FIGURES = """\
These are of the default measure and rate, through the service's own pipeline. Nothing was fitted on
the odd half of LFW or on ORL (Samaria and Harter, Olivetti Research Laboratory, 1994). Some people
of CFP (Sengupta and others, 2016) are also in LFW, in other photos.
`docs/reference/accuracy.md` has the method, and more figures.

### Identify

Strangers named / enrolled people missed, with one photo enrolled each. The promise is 0.1% of
strangers, and 0.03% with 3 people. A refused enrollment, or a photo with no face found, is a miss.
Dark and blurred copies stand for gallery and probes alike.

{identify}

### Verify and compare

Pairs of different people accepted / true pairs missed. The promise is 0.01%.

{verify}

### Measures

True pairs missed at the score that lets in 1 false match in 10,000, with 95% intervals.

{measures}"""
COMPARED_SETS = ("LFW", "ORL", "CFP frontal", "CFP profile on frontal")


def training_set(data, extraction, show):
    return build_training_set(
        lfw_half(data, 0),
        extraction,
        photos_per_person=PHOTOS_PER_PERSON,
        degradations=DEGRADATIONS,
        on_progress=show,
    )


def figures(model, sets):
    identify, verify = decision_tables(model, DEFAULT_MEASURE, sets)
    rows = [
        [f"`{name}`", *(missed(model.measures[name], sets[one]) for one in COMPARED_SETS)]
        for name in (DEFAULT_MEASURE, "liu", "cosine")
    ]
    measures = card.table(["Measure", *COMPARED_SETS], rows)
    return FIGURES.format(identify=identify, verify=verify, measures=measures)


def missed(measure, faces):
    wanted = np.logical_or(*pair_masks(faces))
    scores = np.zeros(wanted.shape, np.float32)
    for start in range(0, len(faces), 512):  # In strips, to skip the pairs that do not count.
        rows = slice(start, start + 512)
        columns = wanted[rows].any(axis=0)
        scores[rows, columns] = measure.score(faces.mirrored[rows], faces.mirrored[columns])
    points = {point.false_match_rate: point.missed for point in tradeoff(scores, faces).fixed}
    return with_interval(points[FALSE_MATCH_RATE])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", choices=SHIPPED_MODELS)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    options, threads = parser.parse_args(), usable_cores()
    name, data = options.encoder, options.data
    # In f32, so that the model does not depend on the processor.
    pipeline = load_pipeline(
        name, weights_dir=options.weights_dir, threads=threads, full_precision=True
    )
    extraction = Extraction(pipeline, options.cache_dir, threads=threads)
    with progress_display() as show:
        gathered = training_set(data, extraction, show)
        samples, is_held_out = gathered.samples, None
        if name == "builtin":
            # The encoder itself was taught on the other even people, and so flatters them.
            is_held_out = np.array([crc(label) % 8 == 0 for label in gathered.labels])[
                samples.people
            ]
        trained = train_model(
            name,
            samples,
            source_of(extraction.pipeline),
            SETTINGS[name],
            lambda step: show(step, 0, None),
            is_held_out,
        )
        measured = figures(trained.model, face_sets(data, trained.model, extraction, show))
    text = card.model_card(
        trained, samples, SETTINGS[name], data=DATA.format(name=name), figures=measured
    )
    write_model(shipped_folder(name), trained.model, text, None)
    print(text)


if __name__ == "__main__":
    main()
