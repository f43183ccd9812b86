"""Refits a model's calibration on the user's own faces, and checks it on people it did not see."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from faceodds.datasets.photos import read_labelled_photos
from faceodds.engine.models import ModelSource, choose_model, pipeline_for
from faceodds.errors import InvalidInputError, SetupError
from faceodds.modelling import card
from faceodds.modelling.evaluate import encode, faces_of, sample_photos
from faceodds.modelling.model_folder import prepare_destination, write_model
from faceodds.modelling.photo_job import PhotoJob
from faceodds.modelling.promise import needed_to_keep_promise, note_on_check
from faceodds.modelling.report_tables import Table, percent, with_interval
from faceodds.process.progress import OnProgress
from faceodds.settings import Settings
from faceodds.store.database import Database, open_database
from faceodds.store.galleries import gallery_named
from faceodds.store.people import everybody_in
from faceodds.store.searchable import first_faces
from faceodds.store.state import read_state
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.open_set import identify_decisions
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.evaluation.promise import checked_gallery_size, widened
from faceodds_model.measures.measure import DEFAULT_MEASURE
from faceodds_model.model import NETWORK_FILE, Model
from faceodds_model.training.recalibration import FEWEST_PEOPLE, refit_calibration
from faceodds_model.training.samples import Samples

MOST_FACES = 4000
_FACES_PER_PERSON = 20


@dataclasses.dataclass(frozen=True)
class Check:
    """How a fit to half of the people did on the other half."""

    table: Table
    note: str


def calibrate_on_photos(
    source: ModelSource, photos: Path, output: Path, job: PhotoJob, seed: int, *, replace: bool
) -> Check:
    listed = read_labelled_photos(photos)
    pipeline = pipeline_for(source, job.weights_dir_for(source.model.encoder), job.threads)
    prepare_destination(output, replace=replace)
    sample = sample_photos(listed.photos, MOST_FACES, seed)
    embeddings = encode(sample, job.extraction(pipeline), job.on_progress)
    job.note_passed_over(listed.passed_over + embeddings.passed_over)
    faces = faces_of(embeddings, source.model)
    calibrated = calibrate(source.model, faces, embeddings.labels, seed, job.on_progress)
    return _write(source, *calibrated, faces, photos.resolve().name, output)


def calibrate_on_gallery(
    settings: Settings,
    name: str,
    output: Path,
    on_progress: OnProgress,
    seed: int,
    *,
    replace: bool,
) -> Check:
    """With the store's own model, unless the settings name one."""
    with closing(open_database(settings, create=False)) as database:
        source = choose_model(settings, database)
        faces = gallery_faces(database, name, source.model, seed)
    prepare_destination(output, replace=replace)
    calibrated = calibrate(source.model, faces, None, seed, on_progress)
    return _write(source, *calibrated, faces, f"the gallery {name}", output)


def _write(
    source: ModelSource, model: Model, check: Check, faces: Faces, data: str, output: Path
) -> Check:
    model = dataclasses.replace(model, name=output.resolve().name)
    network = source.folder / NETWORK_FILE
    text = calibrated_card(model, check, data, faces, source.card)
    write_model(output, model, text, network if network.exists() else None)
    return check


def gallery_faces(database: Database, name: str, model: Model, seed: int) -> Faces:
    """The first faces of a random sample of a gallery's people."""
    with database.snapshot() as connection:
        encoder = read_state(connection).encoder
        if encoder not in (None, model.encoder_fingerprint):
            detail = f"The store's faces come from the encoder {encoder}, not from this model's."
            raise SetupError("wrong_encoder", detail)
        everybody = everybody_in(connection, gallery_named(connection, name).id)
        shuffled = np.random.default_rng(seed).permutation(everybody).tolist()
        found = first_faces(connection, model, shuffled, _FACES_PER_PERSON, MOST_FACES)
    return Faces.of_templates(found.templates, np.unique(found.person_ids, return_inverse=True)[1])


def calibrate(
    model: Model, faces: Faces, labels: Sequence[str] | None, seed: int, on_progress: OnProgress
) -> tuple[Model, Check]:
    """The model fitted to all of the faces, and how a fit to half the people did on the rest."""
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.unique(faces.people[faces.usable]))
    if len(people) < 2 * FEWEST_PEOPLE:
        raise InvalidInputError(
            "too_few_people",
            f"Calibration needs at least {2 * FEWEST_PEOPLE} people with a usable face, and there "
            f"are {len(people)}. A hundred or more give a good fit.",
        )
    fitted = np.isin(faces.people, people[: len(people) // 2])
    on_progress("Fitting on half of the people", 0, None)
    halfway = _refitted(model, faces.take(fitted), rng)
    on_progress("Checking on the other half", 0, None)
    held_out = faces.take(~fitted)
    factors = needed_to_keep_promise(halfway, held_out, labels, seed)
    before, after = (_observed(one, held_out, seed) for one in (model, widened(halfway, factors)))
    table = Table(
        f"Promised and observed, on {len(np.unique(held_out.people)):,} people held out of the fit",
        ["Rate", "Promised", "Before", "After"],
        [[*old, new[-1]] for old, new in zip(before, after, strict=True)],
    )
    on_progress("Fitting on everybody", 0, None)
    whole = widened(_refitted(model, faces, rng), factors)
    further = needed_to_keep_promise(whole, faces, labels, seed)
    in_all = {name: factors[name] * further[name] for name in factors}
    return widened(whole, further), Check(table, note_on_check(in_all, held_out))


def calibrated_card(model: Model, check: Check, data: str, faces: Faces, older: str | None) -> str:
    blocks = [
        f"# Model card: {card.literal(model.name)}",
        f"`faceodds calibrate` refitted this model's calibration on {int(faces.usable.sum()):,} "
        f"faces from {card.literal(data)}. Its rates are meant for people and cameras like those, "
        "and may not hold for others. Scores are unchanged.",
        f"## {check.table.title}",
        card.table(check.table.heads, check.table.rows),
        check.note,
        "The card of the model that it was made from follows; its rates no longer apply.",
        older or "That model had no card.",
    ]
    return "\n\n".join(blocks) + "\n"


def _refitted(model: Model, faces: Faces, rng: np.random.Generator) -> Model:
    usable = faces.take(faces.usable)
    count = len(usable)
    samples = Samples(
        np.concatenate([usable.plain, usable.mirrored]),
        np.tile(usable.people, 2),
        photos=np.tile(np.arange(count), 2),
        conditions=np.zeros(2 * count, int),
        mirrored=np.repeat([False, True], count),
        cues=None,
    )
    return refit_calibration(model, samples, rng)


def _observed(model: Model, faces: Faces, seed: int) -> Iterator[list[str]]:
    scored = Scored(model, DEFAULT_MEASURE, faces)
    size = checked_gallery_size(faces)
    found = identify_decisions(scored, size, 1, np.random.default_rng(seed))
    named = f"Strangers named, gallery of {size}"
    for promise in found.promises:
        if promise.promised > found.max_false_match_rate:
            yield [named, percent(promise.promised), with_interval(promise.observed)]
    default = f"{percent(found.max_false_match_rate)} (default)"
    yield [named, default, with_interval(found.strangers_named)]
    yield [f"Enrolled missed, gallery of {size}", "", with_interval(found.missed)]
    compared = compare_decisions(scored)
    yield ["Strangers accepted by compare", "0.01% (default)", with_interval(compared.accepted)]
    yield ["True pairs missed by compare", "", with_interval(compared.missed)]
