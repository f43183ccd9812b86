"""Strangers named and people missed, for tracks of small, dim, noisy frames.

python -m benchmarks.tracks DATA [--model NAME] [--cache-dir CACHE]
"""

import itertools
import pickle
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.face_sets import lfw_half, lfw_report_photos
from benchmarks.poor_frames import poor_frames
from faceodds.cli.text import print_table
from faceodds.datasets.embeddings import embed_photos
from faceodds.engine.models import pipeline_for, read_model
from faceodds.faces.images.photo import open_photo
from faceodds.limits import MAX_TRACK_FRAMES
from faceodds.modelling.training_set import albums_of
from faceodds.video.boxes import Spot
from faceodds.video.decoding import LOOK_SECONDS
from faceodds.video.inquiry import Inquiry, early_share
from faceodds.video.lookout import Glimpse
from faceodds.video.visit import Visit, frames_of
from faceodds_model import decision, normalisation
from faceodds_model.measures.measure import DEFAULT_MEASURE

LFW_FACE_SHARE = 0.48
LONG_VISIT = 300
GALLERY_SIZES = (10, 100)


def film(photo, count, pipeline, rng):
    """A glimpse for each frame, or None where no face is found."""
    for number, jpeg in enumerate(
        itertools.islice(poor_frames(photo.path, LFW_FACE_SHARE, rng), count)
    ):
        glimpse = None
        for face in pipeline.find(open_photo(jpeg), choose="central"):
            (embedding,) = pipeline.encode([face], mirror=False)
            time = number * LOOK_SECONDS
            glimpse = Glimpse(time, Spot(0j, 1), face.quality, embedding, face.cues, b"")
        yield glimpse


def one_ask(model, glimpses):
    return [(glimpses, 1)]


def live_asks(model, glimpses):
    """Every ask that `watch` would make about somebody who is never named, with its share."""
    if not glimpses:
        return []
    visit, inquiry, asks = Visit(model, glimpses[0]), Inquiry(None), []
    for glimpse in glimpses[1:]:
        visit.add(glimpse)
        if inquiry.is_due(visit):
            asks.append((visit.best, early_share(len(asks))))
    return [*asks, (visit.best, 1 - sum(share for _, share in asks))]


class Trial:
    """Every reference is put into a gallery, and every track is tried against every gallery."""

    def __init__(self, model, references, enrollable):
        self.model, self.references, self.enrollable = model, references, enrollable

    def shares(self, visits, size):
        """Of strangers' visits that are named, and of people's own that are missed.

        `visits` holds each one's person and asks.
        """
        model, calibration = self.model, self.model.calibration[DEFAULT_MEASURE]
        people = np.array([person for person, _ in visits])
        asks = [
            (number, pooled, share)
            for number, (_, its_asks) in enumerate(visits)
            for glimpses, share in its_asks
            if (pooled := self._pooled(glimpses))
        ]
        if not asks:
            return 0.0, 1.0
        probes = np.array([pooled.template for _, pooled, _ in asks])
        limits = decision.default_false_match_rate(size) * np.array([ask[2] for ask in asks])
        scores = model.measures[DEFAULT_MEASURE].score(probes, self.references)
        z = normalisation.z_scores(calibration, scores, probes[:, None], self.references)
        strangers, own = [], []
        for gallery in self._galleries(size):
            cohort = decision.Cohort(model, self.references[gallery], gallery)
            distinct = gallery[decision.distinct_faces(model, cohort.templates)]
            first = gallery[scores[:, gallery].argmax(axis=1)]
            best = np.take_along_axis(z, first[:, None], axis=1)
            normalised = normalisation.t_norm(calibration, best, z[:, distinct])[:, 0]
            rates = normalisation.comparison_rates(calibration, normalised)
            named = np.full(len(visits), -1)
            for row in np.flatnonzero(normalisation.search_rates(rates, size) <= limits):
                number, pooled, _ = asks[row]
                reference = self.references[first[row]]
                if named[number] < 0 and pooled.bear_out(DEFAULT_MEASURE, reference, cohort):
                    named[number] = first[row]
            is_enrolled = np.isin(people, gallery)
            strangers += list(named[~is_enrolled] >= 0)
            own += list((named != people)[is_enrolled])
        return np.mean(strangers), np.mean(own)

    def _pooled(self, glimpses):
        usable = [glimpse for glimpse in glimpses if glimpse.quality.usable]
        if not usable:
            return None
        frames = frames_of(self.model, usable)
        rows = frames.largest_group()
        return frames.take(rows) if frames.is_mostly(rows) else None

    def _galleries(self, size):
        rng, everybody = np.random.default_rng(0), np.flatnonzero(self.enrollable)
        return rng.permutation(everybody)[: len(everybody) // size * size].reshape(-1, size)


def table(trial, films):
    def shares(length, asks, size, among, start=0):
        visits = [
            (person, asks(trial.model, list(filter(None, frames[start : start + length]))))
            for person, frames in among
        ]
        return trial.shares(visits, size)

    def singles(among, size):
        return np.mean([shares(1, one_ask, size, among, start) for start in range(4)], axis=0)

    long = [(person, frames) for person, frames in films if len(frames) == LONG_VISIT]
    alone = {len(some): [singles(some, size) for size in GALLERY_SIZES] for some in (films, long)}
    cases = [("one ask", one_ask, length, films) for length in (2, 4, 8, 16, MAX_TRACK_FRAMES)]
    cases += [("live", live_asks, MAX_TRACK_FRAMES, films), ("live", live_asks, LONG_VISIT, long)]
    yield [1, "", *(f"{named:.3%} / {missed:.0%}" for named, missed in alone[len(films)])]
    for label, asks, length, among in cases:
        cells = []
        for size, (_, missed_alone) in zip(GALLERY_SIZES, alone[len(among)], strict=True):
            named, missed = shares(length, asks, size, among)
            cells.append(f"{named:.3%} / {missed:.0%} ({missed / missed_alone:.2f})")
        yield [length, label, *cells]


def mixed_table(trial, films):
    """Half of the frames are of somebody enrolled, and half of the next person."""
    for length in (2, 8):
        half, visits = length // 2, []
        for (person, own), (_, other) in itertools.pairwise(films):
            frames = own[:half] + other[:half]
            if all(glimpse and glimpse.quality.usable for glimpse in frames):
                visits.append((person, [(frames, 1)]))
        yield [length, len(visits), f"{1 - trial.shares(visits, GALLERY_SIZES[0])[1]:.2%}"]


def main(
    data: Path,
    model: str = "sface",
    weights_dir: Path | None = None,
    cache_dir: Annotated[Path | None, typer.Option(help="Keeps features between runs.")] = None,
    people: Annotated[int, typer.Option(help="How many are filmed.")] = 400,
    long_visits: Annotated[int, typer.Option(help=f"How many for {LONG_VISIT} frames.")] = 80,
    fitting: Annotated[bool, typer.Option(help="Use LFW's fitting half.")] = False,
) -> None:
    source = read_model(model)
    albums = list(albums_of(lfw_half(data, 0) if fitting else lfw_report_photos(data)).values())
    exact = pipeline_for(source, weights_dir, full_precision=True)
    enrolled = embed_photos([album[0] for album in albums], exact, cache_dir)
    references = source.model.project(enrolled.mirrored, enrolled.cues)
    name = f"tracks-{exact.fingerprint}-{people}-{long_visits}-{fitting}.pickle"
    kept = cache_dir and cache_dir / name
    if kept and kept.exists():
        films = pickle.loads(kept.read_bytes())
    else:
        pipeline, rng = pipeline_for(source, weights_dir), np.random.default_rng(0)
        chosen = rng.permutation([n for n, album in enumerate(albums) if len(album) > 1])[:people]
        counts = [LONG_VISIT] * long_visits + [MAX_TRACK_FRAMES] * people
        films = [
            (person, list(film(albums[person][1], count, pipeline, rng)))
            for person, count in zip(chosen, counts, strict=False)
        ]
        if kept:
            kept.write_bytes(pickle.dumps(films))
    trial = Trial(source.model, references, enrolled.enrollable)
    print("Strangers named / people missed (against single frames)")
    print_table(["Frames", "Asked", *(f"{n} enrolled" for n in GALLERY_SIZES)], table(trial, films))
    print("\nTracks of two people that are given the name of one")
    print_table(["Frames", "Tracks", "Named"], mixed_table(trial, films))


if __name__ == "__main__":
    typer.run(main)
