"""Trains a shipped model and writes its card: python -m tools.ship_model ENCODER DATA

DATA holds lfw/, fgnet/, orl/ and cfp/, each as <person>/<photo>, and utkface/ as <group>/<photo>.
The card says which of them are trained on.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from benchmarks.decision_tables import decision_tables, missed_by
from benchmarks.face_sets import PHOTOS_PER_PERSON, crc, face_sets, fgnet_part, lfw_half
from benchmarks.look_alikes import LookAlikes, age_of
from faceodds.cli.progress import progress_display
from faceodds.datasets.alterations import ALTERATIONS
from faceodds.faces.encoders.registry import ENCODERS, load_pipeline
from faceodds.modelling import card
from faceodds.modelling.model_folder import prepare_destination, write_model
from faceodds.modelling.promise import needed_to_keep_promise
from faceodds.modelling.report_tables import percent, with_interval
from faceodds.modelling.train import source_of
from faceodds.modelling.training_set import Extraction, build_training_set
from faceodds.process.cores import usable_cores
from faceodds_model.evaluation.promise import widened, with_heavier_traits
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import SHIPPED_FOLDER
from faceodds_model.training.fit import Fitted
from faceodds_model.training.samples import Population
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import calibrate_measures, train_model

# This copy of LFW is grey already.
COPIES = [kind for kind in ALTERATIONS if kind != "grey"]
BABY_AGES, CHILD_AGES, FOLDS = range(3), range(3, 13), 3


class Recipe(NamedTuple):
    settings: Settings = Settings(held_out=0.5)
    least_widening: float = 1.0  # of every measure's tail
    trait_factors: Mapping[str, float] = MappingProxyType({})
    trait_starts: Mapping[str, float] = MappingProxyType({})  # factors too
    note: str = ""  # for the card


RECIPES = {
    "builtin": Recipe(Settings(held_out=0.25, discriminants=200)),
    # Its look-alikes lie further out than impostors' moments show. These are the least factors
    # that keep the promise for the held-out people and for FG-NET's fitted children. It also takes
    # clear glasses for a little of sunglasses, so that trait starts sooner.
    "mbf": Recipe(
        least_widening=1.03,
        trait_factors={"children": 4.2, "babies": 4.2},
        trait_starts={"sunglasses": 0.5},
        note="\nEspressif does not say what its network was trained on, so it may have seen the "
        "people of LFW and CFP.",
    ),
}


def recipe_for(encoder):
    return RECIPES.get(encoder, Recipe())


DATA = """\
| Set | Used for | Credit | Terms |
| --- | --- | --- | --- |
| Labeled Faces in the Wild (LFW), in a grey, recompressed copy | People whose name has an even \
CRC-32: training, at most 20 photos each. The odd ones: figures. | Huang, Ramesh, Berg and \
Learned-Miller, University of Massachusetts, 2007 | Public research data |
| FG-NET Aging Database | People 001 to 045: what children and babies share. The rest: figures. | \
FG-NET, 2004 | Released for research. Our copy states no terms. |
| UTKFace | Figures | Zhang, Song and Qi, 2017 | For non-commercial research only |
| ORL Database of Faces | Figures | Samaria and Harter, Olivetti Research Laboratory, 1994 | \
Public research data |
| Celebrities in Frontal-Profile (CFP) | Figures. A third of its people are in LFW too. | \
Sengupta and others, 2016 | Public research data |

LFW holds news photos of public figures, mostly adult, male and light-skinned. No photo is shipped.
The trained arrays are under the project's Apache-2.0 licence.{note}

Made by `python -m tools.ship_model {name} DATA`, which also measured the figures below."""

FIGURES = """\
These are of the default measure and rate, through the service's own pipeline, on people that
nothing was fitted on. `docs/reference/accuracy.md` has the method, and more figures.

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
LOOK_ALIKES = """\
### Age and origin

Strangers of one group of UTKFace who were accepted. "2 of 6" is identify in a gallery of six, of
whom two are of the group and the rest are adults of LFW. UTKFace names nobody, and some people
recur in it, celebrities above all. So these are upper bounds, and loose ones for the adults.

{utkface}

Children of 5 to 12 from FG-NET, in a gallery of four adults and two children, with an enrolled
photo from within two years. The strangers are its other children, some of whom look related.

{families}

### Coverings and light

Strangers accepted / people missed, when half of a set's people share one drawn style that training
never saw. A whole gallery is up to 20 of them, and a mixed one has four others for each.

{coverings}"""
COMPARED_SETS = ("LFW", "ORL", "CFP frontal", "CFP profile on frontal")


def training_set(data, extraction, show):
    return build_training_set(
        lfw_half(data, 0),
        extraction,
        photos_per_person=PHOTOS_PER_PERSON,
        alterations=COPIES,
        on_progress=show,
    )


def the_young(photos, extraction, show):
    """Babies show youth at its plainest, so theirs is the direction that children are judged by."""

    def aged(ages):
        chosen = [photo for photo in photos if age_of(photo) in ages]
        options = {"photos_per_person": PHOTOS_PER_PERSON, "alterations": (), "on_progress": show}
        return build_training_set(chosen, extraction, **options).samples

    babies, children = aged(BABY_AGES), aged(CHILD_AGES)
    return [
        Population("children", children, real=True, exemplars=babies),
        Population("babies", babies, real=True, control=children, unnameable=True),
    ]


def look_alike_figures(data, model, recalibrate, extraction, show):
    """`recalibrate` makes the model again with other young people, to cross-validate by person."""
    shipped, fitting = LookAlikes(data, model, extraction, show), fgnet_part(data, fitting=True)
    reported = shipped.families(fgnet_part(data, fitting=False))
    folds = []
    for fold in range(FOLDS):
        tested = [photo for photo in fitting if int(photo.person) % FOLDS == fold]
        others = the_young([photo for photo in fitting if photo not in tested], extraction, show)
        folds.append(LookAlikes(data, recalibrate(others), extraction, show).families(tested))
    rows = [
        [
            name,
            *(
                pooled([getattr(one, kind) for one in found])
                for kind in ("strangers_named", "missed")
            ),
        ]
        for name, found in {
            "046 to 062": [reported],
            "001 to 045, each third by a model without it": folds,
            "All": [reported, *folds],
        }.items()
    ]
    families = card.table(["People", "Strangers named", "Children missed"], rows)
    return LOOK_ALIKES.format(
        utkface=shipped.utkface(), families=families, coverings=shipped.coverings()
    )


def pooled(shares):
    return percent(
        np.average([one.value for one in shares], weights=[one.trials for one in shares])
    )


def figures(model, sets):
    identify, verify = decision_tables(model, DEFAULT_MEASURE, sets)
    rows = [
        [
            f"`{name}`",
            *(with_interval(missed_by(model.measures[name], sets[one])) for one in COMPARED_SETS),
        ]
        for name in (DEFAULT_MEASURE, "liu", "cosine")
    ]
    measures = card.table(["Measure", *COMPARED_SETS], rows)
    return FIGURES.format(identify=identify, verify=verify, measures=measures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", choices=ENCODERS)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights-dir", type=Path)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    options, threads = parser.parse_args(), usable_cores()
    name, data = options.encoder, options.data
    settings, least_widening, trait_factors, trait_starts, note = recipe_for(name)
    prepare_destination(SHIPPED_FOLDER / name, replace=True)
    # In f32, so that the model does not depend on the processor.
    pipeline = load_pipeline(
        name, weights_dir=options.weights_dir, threads=threads, full_precision=True
    )
    extraction = Extraction(pipeline, options.cache_dir, threads=threads)
    with progress_display() as show:
        gathered = training_set(data, extraction, show)
        samples, source = gathered.samples, source_of(pipeline)
        # builtin's encoder was taught on the other even people, and so flatters them.
        modulus = round(2 / settings.held_out)
        is_held_out = np.array([crc(one) % modulus == 0 for one in gathered.labels])[samples.people]
        trained = train_model(
            name,
            samples,
            source,
            settings,
            lambda step: show(step, 0, None),
            is_held_out,
            look_alikes=the_young(fgnet_part(data, fitting=True), extraction, show),
        )
        model = with_heavier_traits(trained.model, trait_factors, trait_starts)
        factors = needed_to_keep_promise(model, card.held_out_faces(trained), gathered.labels, 0)
        factors = {one: max(factor, least_widening) for one, factor in factors.items()}
        model = widened(model, factors)

        def recalibrate(young):
            needed = {one: model.measures[one] for one in (DEFAULT_MEASURE, "cosine")}
            fitted = Fitted(model.projector, needed, trained.ridge, trained.liu_p)
            rng = np.random.default_rng(settings.seed)
            again = calibrate_measures(name, fitted, samples, is_held_out, source, rng, young)
            return widened(with_heavier_traits(again.model, trait_factors, trait_starts), factors)

        measured = figures(model, face_sets(data, model, extraction, show))
        measured += "\n\n" + look_alike_figures(data, model, recalibrate, extraction, show)
    text = card.model_card(
        trained, samples, settings, data=DATA.format(name=name, note=note), figures=measured
    )
    write_model(SHIPPED_FOLDER / name, model, text, None)
    print(text)


if __name__ == "__main__":
    main()
