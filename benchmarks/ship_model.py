"""Trains a shipped model and writes its card: python -m benchmarks.ship_model ENCODER DATA

DATA holds lfw/, orl/ and cfp/, each as <person>/<photo>. Only LFW people whose name has an even
CRC-32 are trained on; the card's figures come from the odd ones, ORL and CFP.
"""

import argparse
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceodds.cli.progress import progress_display
from faceodds.cores import usable_cores
from faceodds.faces.encoders import load_pipeline
from faceodds.offline import card
from faceodds.offline.evaluate import encode, faces_of
from faceodds.offline.photos import read_labelled_photos
from faceodds.offline.report_tables import with_interval
from faceodds.offline.train import source_of, write_model
from faceodds.offline.training_set import Extraction, albums_of, build_training_set
from faceodds_model.evaluation.faces import pair_masks
from faceodds_model.evaluation.pairs import tradeoff
from faceodds_model.model import SHIPPED_MODELS, shipped_folder
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import train_model

PHOTOS_PER_PERSON = 20
# This copy of LFW is grey already.
DEGRADATIONS = ("dark", "blurred", "small")
SETTINGS = {"sface": Settings(), "builtin": Settings()}
FALSE_MATCH_RATE = 1e-4

DATA = """\
Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller, University of Massachusetts,
2007), in a grey, recompressed copy: the people whose name has an even CRC-32, and at most 20 photos
of each. They are news photos of public figures, mostly adult, male and light-skinned. No photo is
shipped. The trained arrays are under the project's Apache-2.0 licence.

Made by `python -m benchmarks.ship_model {name} DATA`, which also measured the figures below."""

FIGURES = """\
True pairs missed at 1 false match in 10,000, over all pairs of photos, with 95% intervals. A photo
in which no face was found counts as missed. Nothing was fitted on the odd half of LFW or on ORL;
some of CFP's people are also in LFW, in other photos.

{table}

Compare averages each face with its mirror image; identify does so for the gallery's face only.
ORL is by Samaria and Harter (Olivetti Research Laboratory, 1994), and CFP by Sengupta and others
(2016).

How many strangers are named and how many enrolled people are missed, by gallery size, is in
`docs/accuracy.md`."""


def crc(label):
    return zlib.crc32(label.encode())


def lfw_half(data, parity):
    albums = albums_of(read_labelled_photos(data / "lfw").photos)
    halved = (album for person, album in albums.items() if crc(person) % 2 == parity)
    return [photo for album in halved for photo in album[:PHOTOS_PER_PERSON]]


def training_set(data, extraction, show):
    return build_training_set(
        lfw_half(data, 0),
        extraction,
        photos_per_person=PHOTOS_PER_PERSON,
        degradations=DEGRADATIONS,
        on_progress=show,
    )


def unseen_sets(model, data, extraction, show):
    yield "LFW, odd half", faces_of(encode(lfw_half(data, 1), extraction, show), model)
    orl, cfp = (read_labelled_photos(data / name).photos for name in ("orl", "cfp"))
    yield "ORL", faces_of(encode(orl, extraction, show), model)
    features = encode(cfp, extraction, show)
    frontal = np.array([photo.path.name.startswith("frontal") for photo in features.photos])
    cfp = faces_of(features, model)
    yield "CFP frontal", cfp.take(frontal)
    yield "CFP profile against frontal", replace(cfp, references=frontal, probes=~frontal)


def figures(model, data, extraction, show):
    columns = {}
    for name, faces in unseen_sets(model, data, extraction, show):
        bare = model.layout.bare(faces.mirrored)
        trials = {
            "`optimal`, compare": ("optimal", faces.mirrored, faces.mirrored),
            "`optimal`, identify": ("optimal", faces.plain, faces.mirrored),
            "`optimal`, bare embeddings": ("optimal", bare, bare),
            "`liu`, compare": ("liu", faces.mirrored, faces.mirrored),
            "`cosine`, compare": ("cosine", faces.mirrored, faces.mirrored),
        }
        columns[name] = [
            missed(model.measures[measure], *sides, faces) for measure, *sides in trials.values()
        ]
    rows = zip(trials, *columns.values(), strict=True)
    return FIGURES.format(table=card.table(["Measure", *columns], rows))


def missed(measure, probes, references, faces):
    wanted = np.logical_or(*pair_masks(faces))
    scores = np.zeros(wanted.shape, np.float32)
    for start in range(0, len(faces), 512):  # In strips, to skip the pairs that do not count.
        rows = slice(start, start + 512)
        columns = wanted[rows].any(axis=0)
        scores[rows, columns] = measure.score(probes[rows], references[columns])
    points = {point.false_match_rate: point.missed for point in tradeoff(scores, faces).fixed}
    return with_interval(points[FALSE_MATCH_RATE])


def parse_options(description, *, encoders):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("encoder", choices=encoders)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    options, threads = parser.parse_args(), usable_cores()
    pipeline = load_pipeline(options.encoder, weights_dir=options.weights_dir, threads=threads)
    return options.data, Extraction(pipeline, options.cache_dir, threads=threads)


def main():
    data, extraction = parse_options(__doc__, encoders=SHIPPED_MODELS)
    name = extraction.pipeline.name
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
        measured = figures(trained.model, data, extraction, show)
    text = card.model_card(
        trained, samples, SETTINGS[name], data=DATA.format(name=name), figures=measured
    )
    write_model(shipped_folder(name), trained.model, text, None)
    print(text)


if __name__ == "__main__":
    main()
