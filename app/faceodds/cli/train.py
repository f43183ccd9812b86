"""`faceodds train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from faceodds.cli.options import WeightsDir, load_settings
from faceodds.cli.photo_options import (
    Cache,
    CacheDir,
    NamedFaceOption,
    Photos,
    Replace,
    cache_folder,
    report_passed_over,
)
from faceodds.errors import InvalidInputError
from faceodds.process.cores import usable_cores

_TUNED = "chosen on unseen people"


def train(
    photos: Photos,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the new model.")],
    encoder: Annotated[
        Literal["sface", "builtin", "pixels"] | None,
        typer.Option(help="What turns a face into features.", show_default="sface"),
    ] = None,
    network: Annotated[
        Path | None, typer.Option(help="Your own ArcFace-style ONNX network, as the encoder.")
    ] = None,
    weights_dir: WeightsDir = None,
    face: NamedFaceOption = "central",
    cache_dir: CacheDir = None,
    cache: Cache = True,
    replace: Replace = False,
    photos_per_person: Annotated[int, typer.Option(min=2, help="Use at most this many.")] = 20,
    degrade: Annotated[
        bool, typer.Option(help="Also learn from dark, blurred, grey and small copies.")
    ] = True,
    preset: Annotated[
        Literal["default", "paper"],
        typer.Option(help="'paper' keeps to Mahamud and Hebert's settings, with no copies."),
    ] = "default",
    seed: Annotated[int, typer.Option(help="The same seed and photos give the same model.")] = 0,
    held_out: Annotated[float, typer.Option(help="The share of people to calibrate on.")] = 0.33,
    components: Annotated[int, typer.Option(help="The most principal components to keep.")] = 400,
    discriminants: Annotated[int, typer.Option(help="The most discriminants to keep.")] = 200,
    ridge: Annotated[
        float | None, typer.Option(help="For the within-person scatter.", show_default=_TUNED)
    ] = None,
    directions: Annotated[int, typer.Option(help="How many projections to sample.")] = 1000,
    terms: Annotated[int, typer.Option(help="K: how many projections or components to use.")] = 100,
    liu_p: Annotated[
        float | None, typer.Option(help="The p of liu's l_p norm.", show_default=_TUNED)
    ] = None,
) -> None:
    """Train a model on your own labelled photos."""
    from faceodds.cli.progress import progress_display
    from faceodds.datasets.degrade import DEGRADATIONS
    from faceodds.datasets.photos import read_labelled_photos
    from faceodds.faces.encoders.registry import load_pipeline
    from faceodds.modelling import card
    from faceodds.modelling.train import (
        check_photos,
        prepare_destination,
        source_of,
        training_errors,
        write_model,
    )
    from faceodds.modelling.training_set import Extraction, build_training_set
    from faceodds_model.training.settings import Settings
    from faceodds_model.training.train import train_model

    if encoder and network:
        raise InvalidInputError("two_encoders", "Give --encoder or --network, not both.")
    listed = read_labelled_photos(photos)
    report_passed_over(listed.passed_over)
    with training_errors():
        settings = Settings(
            preset, seed, held_out, components, discriminants, ridge, directions, terms, liu_p
        )
        check_photos(listed.photos)
    pipeline = load_pipeline(
        "onnx" if network else encoder or "sface",
        weights_dir=load_settings(weights_dir=weights_dir).weights_dir,
        network=network,
        threads=usable_cores(),
    )
    prepare_destination(output, replace=replace)
    extraction = Extraction(pipeline, cache_folder(cache_dir, cache), face, usable_cores())

    with progress_display() as show:
        gathered = build_training_set(
            listed.photos,
            extraction,
            photos_per_person=photos_per_person,
            degradations=DEGRADATIONS if degrade and preset != "paper" else (),
            on_progress=show,
        )
    report_passed_over(gathered.passed_over)
    with progress_display() as show, training_errors():
        trained = train_model(
            output.resolve().name,
            gathered.samples,
            source_of(pipeline),
            settings,
            lambda step: show(step, 0, None),
        )
    figures = card.held_out_figures(trained)
    data = (
        f"The photos of {card.literal(photos.resolve().name)}, labelled by whoever supplied them."
    )
    text = card.model_card(trained, gathered.samples, settings, data=data, figures=figures)
    write_model(output, trained.model, text, network)
    typer.echo(f"{figures}\n\nWrote the model and its card to {output}. Serve it with --model.")
