"""Measures a model on labelled photos, through the service's own pipeline and defaults."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from faceodds.datasets.alterations import Alteration
from faceodds.datasets.embeddings import PhotoEmbeddings
from faceodds.datasets.manifest import column_name
from faceodds.datasets.pairs_file import Pair, read_pairs
from faceodds.datasets.photos import LabelledPhoto, PassedOver, read_labelled_photos
from faceodds.engine.models import ModelSource, pipeline_for
from faceodds.errors import InvalidInputError
from faceodds.modelling.photo_job import PhotoJob
from faceodds.modelling.training_set import Extraction, albums_of
from faceodds.process.progress import OnProgress, counting
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.groups import GroupRates, group_rates
from faceodds_model.evaluation.pairs import Folds, cross_validated
from faceodds_model.evaluation.summary import Evaluation, evaluate, gallery_sizes
from faceodds_model.model import Model
from faceodds_model.projector import Projector
from faceodds_model.vectors import Flags, Floats, Integers

_SAMPLED_PER_PERSON = 20
_MOST_GROUPS = 50


@dataclass(frozen=True)
class Protocol:
    measures: Sequence[str]
    faces_each: int
    max_photos: int
    seed: int
    group_by: Sequence[str] = ()


@dataclass(frozen=True)
class PhotoCounts:
    """`tested` of the `listed` photos, of so many `people`. The rest are counts among them."""

    listed: int
    tested: int
    people: int
    no_face: int
    not_enrollable: int
    not_usable: int
    reasons: dict[str, int]


@dataclass(frozen=True)
class Group:
    """The photos that have this `value` in this `column` of the manifest."""

    column: str
    value: str
    measure: str
    rates: GroupRates


@dataclass(frozen=True)
class Report:
    model: str
    fingerprint: str
    protocol: Protocol
    photos: PhotoCounts
    evaluations: list[Evaluation]
    groups: list[Group]
    folds: dict[str, Folds]
    no_face: list[str]
    passed_over: list[PassedOver]


def measures_asked(model: Model, asked: list[str]) -> list[str]:
    known = list(model.measures)
    for name in asked:
        if name != "all" and name not in known:
            raise InvalidInputError(
                "unknown_measure", f"There is no measure {name!r}. Choose from {', '.join(known)}."
            )
    return known if "all" in asked else list(dict.fromkeys(asked))


def evaluate_model(
    source: ModelSource,
    folder: Path,
    pairs_file: Path | None,
    protocol: Protocol,
    job: PhotoJob,
    before_encoding: Callable[[], None],
) -> Report:
    """`before_encoding` is called once the inputs are known to be good."""
    listed = read_labelled_photos(folder)
    pairs = read_pairs(pairs_file, listed.photos) if pairs_file else []
    _check_columns(listed.photos, protocol.group_by)
    pipeline = pipeline_for(source, job.weights_dir_for(source.model.encoder), job.threads)
    before_encoding()
    model, photos, extraction = source.model, listed.photos, job.extraction(pipeline)
    tested = set(sample_photos(photos, protocol.max_photos, protocol.seed))
    needed = tested | {photo for pair in pairs for photo in (pair.first, pair.second)}
    embeddings = encode([photo for photo in photos if photo in needed], extraction, job.on_progress)
    everyone = faces_of(embeddings, model)
    rows = np.array([photo in tested for photo in embeddings.photos], bool)
    faces = everyone.take(rows)
    _check_testable(faces, protocol.faces_each)

    evaluations, groups, folds = [], [], {}
    tested_photos = list(compress(embeddings.photos, rows))
    sizes = gallery_sizes(faces, protocol.faces_each)
    for done, name in enumerate(protocol.measures):
        job.on_progress("Scoring", done, len(protocol.measures))
        scored = Scored(model, name, faces)
        evaluations.append(evaluate(scored, sizes, protocol.faces_each, protocol.seed))
        for column in protocol.group_by:
            values = np.array([photo.columns[column_name(column)] for photo in tested_photos])
            for value in np.unique(values).tolist():
                rates = group_rates(scored, values == value, protocol.faces_each, protocol.seed)
                groups.append(Group(column, value, name, rates))
        if pairs:
            score = model.measures[name].score_pairs
            folds[name] = cross_validated(*pair_scores(score, everyone, embeddings.photos, pairs))
    reasons = (embeddings.quality[row].reasons for row in np.flatnonzero(rows))
    counts = PhotoCounts(
        listed=len(photos) - len(embeddings.passed_over),
        tested=len(faces),
        people=len(np.unique(faces.people)),
        no_face=int((~faces.found).sum()),
        not_enrollable=int((~faces.enrollable).sum()),
        not_usable=int((~faces.usable).sum()),
        reasons=dict(Counter(reason for its in reasons for reason in its)),
    )
    no_face = [str(embeddings.photos[row].path) for row in np.flatnonzero(~embeddings.found)]
    passed_over = listed.passed_over + embeddings.passed_over
    job.note_passed_over(passed_over)
    results = evaluations, groups, folds, no_face, passed_over
    return Report(model.name, model.fingerprint, protocol, counts, *results)


def sample_photos(photos: Sequence[LabelledPhoto], most: int, seed: int) -> list[LabelledPhoto]:
    """All of them or, since every pair is scored, the first photos of randomly chosen people."""
    if len(photos) <= most:
        return list(photos)
    albums = list(albums_of(photos).values())
    each = max(min(_SAMPLED_PER_PERSON, most // 2), most // len(albums))
    order = np.random.default_rng(seed).permutation(len(albums))
    return [photo for at in order for photo in albums[at][:each]][:most]


def encode(
    photos: Sequence[LabelledPhoto],
    extraction: Extraction,
    on_progress: OnProgress,
    alteration: Alteration | None = None,
) -> PhotoEmbeddings:
    advance = counting(on_progress, "Encoding photos", len(photos))
    return extraction.embed(photos, alteration, advance)


def faces_of(embeddings: PhotoEmbeddings, model: Model | Projector) -> Faces:
    """Every photo is both a reference and a probe."""
    everyone = np.ones(len(embeddings.photos), bool)
    return Faces(
        people=embeddings.people,
        plain=model.project(embeddings.plain, embeddings.cues),
        mirrored=model.project(embeddings.mirrored, embeddings.cues),
        found=embeddings.found,
        enrollable=embeddings.enrollable,
        usable=embeddings.usable,
        references=everyone,
        probes=everyone,
    )


def pair_scores(
    score_pairs: Callable[[Floats, Floats], Floats],
    faces: Faces,
    photos: Sequence[LabelledPhoto],
    pairs: Sequence[Pair],
) -> tuple[Floats, Flags, Integers]:
    """Each pair's score (NaN if it lacks a face), answer and fold. `photos` names `faces`' rows."""
    rows = {photos[row]: row for row in np.flatnonzero(faces.found).tolist()}
    first, second = np.array([(rows.get(p.first, -1), rows.get(p.second, -1)) for p in pairs]).T
    scores = score_pairs(faces.mirrored[first], faces.mirrored[second])
    return (
        np.where((first < 0) | (second < 0), np.nan, scores),
        np.array([pair.same for pair in pairs]),
        np.array([pair.fold for pair in pairs]),
    )


def _check_columns(photos: Sequence[LabelledPhoto], wanted: Sequence[str]) -> None:
    for column in wanted:
        if column_name(column) not in photos[0].columns:
            present = ", ".join(photos[0].columns) or "none: it takes a manifest that has one"
            detail = f"There is no column {column!r} to group by. Further columns: {present}."
            raise InvalidInputError("unknown_column", detail)
        values = {photo.columns[column_name(column)] for photo in photos}
        if len(values) > _MOST_GROUPS:
            detail = f"The column {column!r} has over {_MOST_GROUPS} different values."
            raise InvalidInputError("too_many_groups", detail)


def _check_testable(faces: Faces, faces_each: int) -> None:
    counts = np.unique(faces.people, return_counts=True)[1]
    if len(counts) < 2 or counts.max() <= faces_each:
        raise InvalidInputError(
            "too_few_photos",
            f"Evaluation needs two people or more, and somebody with over {faces_each} photo(s): "
            f"there are {len(counts)} people, with at most {counts.max(initial=0)} each.",
        )
    if not faces.found.any():
        raise InvalidInputError(
            "no_faces",
            "No face was found in any photo. If they are face crops, list them in a manifest "
            "with a column crop set to yes.",
        )
