"""From labelled photos to a model's folder."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faceodds.datasets.alterations import ALTERATIONS, COVERINGS
from faceodds.datasets.photos import read_labelled_photos
from faceodds.errors import InvalidInputError
from faceodds.faces.encoders.registry import load_pipeline
from faceodds.faces.face import CUE_NAMES
from faceodds.faces.pipeline import Pipeline
from faceodds.modelling import card
from faceodds.modelling.model_folder import prepare_destination, write_model
from faceodds.modelling.photo_job import PhotoJob
from faceodds.modelling.promise import needed_to_keep_promise, note_on_check
from faceodds.modelling.training_set import albums_of, build_training_set
from faceodds_model.errors import ModelError
from faceodds_model.evaluation.promise import widened
from faceodds_model.model import shipped_for
from faceodds_model.training.fit import Source
from faceodds_model.training.settings import Settings
from faceodds_model.training.train import check_enough_people, train_model


def train(
    photos: Path,
    output: Path,
    job: PhotoJob,
    settings: Settings,
    *,
    encoder: str,
    network: Path | None,
    photos_per_person: int,
    degrade: bool,
    replace: bool,
) -> str:
    """Gives the figures that went into the model's card."""
    listed = read_labelled_photos(photos)
    job.note_passed_over(listed.passed_over)
    with training_errors():  # Too few is known before any is encoded.
        check_enough_people(sum(len(album) > 1 for album in albums_of(listed.photos).values()))
    pipeline = load_pipeline(
        encoder, weights_dir=job.weights_dir_for(encoder), network=network, threads=job.threads
    )
    prepare_destination(output, replace=replace)
    gathered = build_training_set(
        listed.photos,
        job.extraction(pipeline),
        photos_per_person=photos_per_person,
        alterations=list(ALTERATIONS) if degrade and settings.preset != "paper" else (),
        on_progress=job.on_progress,
    )
    job.note_passed_over(gathered.passed_over)
    with training_errors():
        trained = train_model(
            output.resolve().name,
            gathered.samples,
            source_of(pipeline),
            settings,
            lambda step: job.on_progress(step, 0, None),
            donor=shipped_for(pipeline.name, pipeline.fingerprint),
        )
    job.on_progress("Checking the promise", 0, None)
    faces = card.held_out_faces(trained)
    factors = needed_to_keep_promise(trained.model, faces, gathered.labels, settings.seed)
    trained = dataclasses.replace(trained, model=widened(trained.model, factors))
    figures = f"{card.held_out_figures(trained.model, faces)}\n\n{note_on_check(factors, faces)}"
    data = (
        f"The photos of {card.literal(photos.resolve().name)}, labelled by whoever supplied them."
    )
    text = card.model_card(trained, gathered.samples, settings, data=data, figures=figures)
    write_model(output, trained.model, text, network)
    return figures


def source_of(pipeline: Pipeline) -> Source:
    return Source(
        pipeline.name,
        pipeline.fingerprint,
        pipeline.licences,
        pipeline.spaces,
        CUE_NAMES,
        tuple(ALTERATIONS),
        tuple(COVERINGS),
    )


@contextmanager
def training_errors() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise InvalidInputError("cannot_train", str(error)) from error
