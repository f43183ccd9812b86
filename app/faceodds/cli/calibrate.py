"""`faceodds calibrate`."""

from contextlib import closing
from dataclasses import replace as with_fields
from pathlib import Path
from typing import Annotated

import typer

from faceodds.cli.evaluate import ModelOption, Seed, print_tables
from faceodds.cli.options import DatabaseUrl, DataDir, WeightsDir, load_settings
from faceodds.cli.photo_options import (
    Cache,
    CacheDir,
    NamedFaceOption,
    Replace,
    cache_folder,
    report_passed_over,
)
from faceodds.errors import InvalidInputError
from faceodds.process.cores import usable_cores


def calibrate(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the new model.")],
    photos: Annotated[
        Path | None, typer.Argument(help="A folder of <person>/<photo>, or a CSV manifest.")
    ] = None,
    gallery: Annotated[
        str | None, typer.Option(help="Use this gallery's enrolled faces, and its store's model.")
    ] = None,
    model: ModelOption = None,
    replace: Replace = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    weights_dir: WeightsDir = None,
    face: NamedFaceOption = "central",
    cache_dir: CacheDir = None,
    cache: Cache = True,
    seed: Seed = 0,
) -> None:
    """Refit a model's rates on your own photos or gallery, and check them."""
    from faceodds.cli.progress import progress_display
    from faceodds.datasets.photos import read_labelled_photos
    from faceodds.engine.models import BEST_MODEL, choose_model, pipeline_for, read_model
    from faceodds.modelling import calibrate as job
    from faceodds.modelling.evaluate import encode, faces_of, sample_photos
    from faceodds.modelling.train import prepare_destination, write_model
    from faceodds.modelling.training_set import Extraction
    from faceodds.store.database import open_database
    from faceodds_model.model import NETWORK_FILE

    settings = load_settings(
        model=model, data_dir=data_dir, database_url=database_url, weights_dir=weights_dir
    )
    if photos and not gallery:
        source, data = read_model(settings.model or BEST_MODEL), photos.resolve().name
        listed = read_labelled_photos(photos)
        pipeline = pipeline_for(source, settings.weights_dir, usable_cores())
        prepare_destination(output, replace=replace)
        extraction = Extraction(pipeline, cache_folder(cache_dir, cache), face, usable_cores())
        with progress_display() as show:
            features = encode(sample_photos(listed.photos, job.MOST_FACES, seed), extraction, show)
        report_passed_over(listed.passed_over + features.passed_over)
        faces = faces_of(features, source.model)
    elif gallery and not photos:
        with closing(open_database(settings, create=False)) as database:
            source, data = choose_model(settings, database), f"the gallery {gallery}"
            faces = job.gallery_faces(database, gallery, source.model, seed)
        prepare_destination(output, replace=replace)
    else:
        raise InvalidInputError("invalid_options", "Give either labelled photos or --gallery.")

    with progress_display() as show:
        calibrated, check = job.calibrate(source.model, faces, seed, show)
    calibrated = with_fields(calibrated, name=output.resolve().name)
    network = source.folder / NETWORK_FILE
    text = job.calibrated_card(calibrated, check, data, faces, source.card)
    write_model(output, calibrated, text, network if network.exists() else None)
    print_tables([check])
    typer.echo(f"\nWrote the model to {output}. Serve it with --model; enrolled faces are kept.")
