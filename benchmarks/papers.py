"""Redraws the papers' figures on `pixels`: python -m benchmarks.papers ORL LFW

Mahamud and Hebert's Figures 4 and 5 (closest-match accuracy against K), and Liu's comparison of
measures. Each split trains on one set of people and tests on another.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from faceodds.datasets.embeddings import embed_photos
from faceodds.datasets.photos import read_labelled_photos
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.modelling.card import table
from faceodds.modelling.training_set import albums_of
from faceodds_model.evaluation.rates import thresholds_at
from faceodds_model.measures.geometric import Liu
from faceodds_model.training import baselines
from faceodds_model.training.fit import Source, fit_optimal
from faceodds_model.training.optimal import projection_paths
from faceodds_model.training.samples import Samples
from faceodds_model.training.settings import PRESETS, Settings
from faceodds_model.training.tuning import LIU_POWERS

TERMS = (2, 5, 10, 20, 35, 50, 75, 100)
LFW_PEOPLE_DRAWN_FROM = 400
FALSE_MATCH_RATE = 0.01
FIGURES = {
    "accuracy-against-k": (
        "Mahamud and Hebert's Figure 4: the optimal distance and its rivals",
        *("optimal_projections, paper", "optimal_projections, default"),
        *("pca_mahalanobis", "soft_lda", "bayesian"),
    ),
    "tables-against-raw": (
        "Mahamud and Hebert's Figure 5: with lookup tables and without",
        *("optimal_projections, paper", "optimal_projections, default"),
        *("optimal_raw, paper", "optimal_raw, default"),
    ),
}


@dataclass(frozen=True)
class FaceSet:
    """A split has `people` to train on and as many others to test."""

    name: str
    samples: Samples
    found: np.ndarray
    people: int


def load(name, photos, people, cache_dir):
    features = embed_photos(photos, load_pipeline("pixels"), cache_dir)
    samples = Samples.one_per_photo(features.plain, features.people)
    return FaceSet(name, samples, features.found, people)


def load_orl(folder, cache_dir):
    photos = [replace(photo, is_crop=True) for photo in read_labelled_photos(folder).photos]
    return load("ORL", photos, len({photo.person for photo in photos}) // 2, cache_dir)


def load_lfw(folder, cache_dir):
    everyone = albums_of(read_labelled_photos(folder).photos).values()
    albums = [album for album in everyone if len(album) > 1]
    drawn = np.random.default_rng(0).permutation(len(albums))[:LFW_PEOPLE_DRAWN_FROM]
    return load("LFW", [photo for at in drawn for photo in albums[at][:2]], 100, cache_dir)


class Split:
    """One photo of each test person is the gallery; their others are the probes."""

    def __init__(self, faces, seed):
        rng = np.random.default_rng(seed)
        samples, order = faces.samples, rng.permutation(np.unique(faces.samples.people))
        training = samples.take(np.isin(samples.people, order[: faces.people]) & faces.found)
        testing = rng.permutation(
            np.flatnonzero(np.isin(samples.people, order[faces.people : 2 * faces.people]))
        )
        gallery = testing[np.unique(samples.people[testing], return_index=True)[1]]
        probes = np.setdiff1d(testing, gallery)
        self.settings = Settings(seed=seed, terms=max(TERMS))
        self.fitted = fit_optimal(training, Source(), self.settings)
        projector = self.fitted.projector
        self.training = training.with_vectors(projector.project(training.vectors, None))
        self.components = baselines.Components.of(projector, self.training)
        self._sides = [projector.project(samples.vectors[rows], None) for rows in (probes, gallery)]
        self._same = samples.people[probes, None] == samples.people[gallery]
        self._scorable = faces.found[probes, None] & faces.found[gallery]

    def results(self, measure):
        """Closest-match accuracy, and true pairs accepted. A photo without a face is an error."""
        scores = np.where(self._scorable, measure.score(*self._sides), -np.inf)
        own = scores[self._same]
        closest = own > scores.max(axis=1, where=~self._same, initial=-np.inf)
        threshold = thresholds_at(scores[self._scorable & ~self._same], FALSE_MATCH_RATE)
        return 100 * closest.mean(), 100 * np.mean(own > threshold)

    def accuracy_against_terms(self):
        parts, layout = self.components, self.fitted.projector.layout
        series = {
            "pca_mahalanobis": [baselines.pca_mahalanobis(parts, k) for k in TERMS],
            "soft_lda": [baselines.soft_lda(parts, k, self.fitted.ridge) for k in TERMS],
            "bayesian": [baselines.bayesian(parts, k) for k in TERMS],
        }
        for preset in PRESETS:
            settings = replace(self.settings, preset=preset)
            for name, path in projection_paths(layout, self.training, parts, settings).items():
                steps = list(path)
                series[f"{name}, {preset}"] = [steps[min(k, len(steps)) - 1] for k in TERMS]
        return {name: [self.results(step)[0] for step in steps] for name, steps in series.items()}

    def comparison(self):
        measures = {m.name: m for m in baselines.whitened_cosines(self.components)}
        for name in ("euclidean", "cosine", "normalized_correlation"):
            measures[name] = self.fitted.measures[name]
        for p in sorted(LIU_POWERS):
            measures[f"liu, p = {p:g}"] = Liu("liu", len(self.components.basis), None, p)
        measures["liu, p = 2, signed"] = SignedLiu(measures["cosine"], measures["euclidean"])
        measures["optimal"] = self.fitted.measures["optimal"]
        return {name: self.results(measure) for name, measure in measures.items()}


@dataclass(frozen=True)
class SignedLiu:
    """What `liu` would be without its absolute value."""

    cosine: object
    euclidean: object

    def score(self, probes, gallery):
        return self.cosine.score(probes, gallery) / -self.euclidean.score(probes, gallery)


def summarise(runs):
    """Each series' mean over the splits, and its standard error."""
    gathered = defaultdict(list)
    for run in runs:
        for name, values in run.items():
            gathered[name].append(values)
    return {
        name: (np.mean(values, axis=0), np.std(values, axis=0, ddof=1) / np.sqrt(len(values)))
        for name, values in gathered.items()
    }


def panels(title, results, **sharing):
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    figure.suptitle(title)
    for axes, name in zip(figure.subplots(1, len(results), **sharing), results, strict=True):
        axes.set_title(name)
        axes.grid(alpha=0.3)
    return figure, zip(figure.axes, results.values(), strict=True)


def plot_curves(curves, title, *names):
    figure, each = panels(title, curves)
    for axes, series in each:
        for name in names:
            mean, error = series[name]
            (line,) = axes.plot(TERMS, mean, "o--" if "paper" in name else "o-", label=name, ms=3)
            axes.fill_between(TERMS, mean - error, mean + error, color=line.get_color(), alpha=0.12)
        axes.set(xlabel="K", ylabel="Closest match is right (%)")
    figure.axes[0].legend(loc="lower right")
    return figure


def plot_comparison(comparisons):
    figure, each = panels("Liu's comparison of measures", comparisons, sharey=True)
    labels = ("Closest match is right", f"True pairs accepted at {FALSE_MATCH_RATE:.0%} false")
    for axes, series in each:
        means, errors = np.array(list(series.values())).transpose(1, 2, 0)
        places = np.arange(len(series))
        for shift, mean, error, label in zip((-0.2, 0.2), means, errors, labels, strict=True):
            axes.barh(places + shift, mean, 0.4, xerr=error, label=label)
        axes.set(
            yticks=places, yticklabels=list(series), ylim=(len(series) - 0.5, -0.5), xlabel="%"
        )
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def print_table(results, columns):
    """`columns` gives each heading's position in a series."""
    heads = [f"{name}, {column}" for name in results for column in columns]
    rows = [
        [f"`{measure}`"]
        + [
            "{:.1f} ± {:.1f}".format(*np.array(series[measure])[:, at])
            for series in results.values()
            for at in columns.values()
        ]
        for measure in next(iter(results.values()))
    ]
    print(table(["Measure", *heads], rows), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orl", type=Path)
    parser.add_argument("lfw", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--cache-dir", type=Path, help="keep features here between runs")
    parser.add_argument("--output", type=Path, default=Path("docs/images"))
    options = parser.parse_args()
    if options.splits < 2:
        parser.error("a standard error needs at least 2 splits")

    curves, comparisons = {}, {}
    for faces in (
        load_orl(options.orl, options.cache_dir),
        load_lfw(options.lfw, options.cache_dir),
    ):
        print(f"{faces.name}: a face in {faces.found.sum()} of {len(faces.found)} photos\n")
        splits = (Split(faces, seed) for seed in range(options.splits))
        runs = [(split.accuracy_against_terms(), split.comparison()) for split in splits]
        curves[faces.name], comparisons[faces.name] = map(summarise, zip(*runs, strict=True))
    print_table(curves, {f"K = {k}": TERMS.index(k) for k in (20, 100)})
    print_table(comparisons, {"closest": 0, "accepted": 1})

    figures = {name: plot_curves(curves, *content) for name, content in FIGURES.items()}
    figures["measures-compared"] = plot_comparison(comparisons)
    options.output.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(options.output / f"{name}.png", dpi=90)


if __name__ == "__main__":
    main()
