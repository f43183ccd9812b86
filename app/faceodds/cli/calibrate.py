"""`faceodds calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, WeightsDir, load_settings
from faceodds.cli.photo_options import (
    Cache,
    CacheDir,
    ModelOption,
    NamedFaceOption,
    Replace,
    Seed,
    photo_job,
    print_tables,
)
from faceodds.errors import InvalidInputError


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
    from faceodds.engine.models import DEFAULT_MODEL, read_model
    from faceodds.modelling.calibrate import calibrate_on_gallery, calibrate_on_photos

    settings = load_settings(
        model=model, data_dir=data_dir, database_url=database_url, weights_dir=weights_dir
    )
    with photo_job(settings, face, cache_dir, cache) as job:
        if photos and not gallery:
            source = read_model(settings.model or DEFAULT_MODEL)
            check = calibrate_on_photos(source, photos, output, job, seed, replace=replace)
        elif gallery and not photos:
            check = calibrate_on_gallery(
                settings, gallery, output, job.on_progress, seed, replace=replace
            )
        else:
            raise InvalidInputError("invalid_options", "Give either labelled photos or --gallery.")
    print_tables([check.table])
    typer.echo(f"\n{check.note}")
    typer.echo(f"Wrote the model to {output}. Serve it with --model; enrolled faces are kept.")
