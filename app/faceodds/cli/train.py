"""`faceodds train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from faceodds.cli.options import WeightsDir, load_settings
from faceodds.cli.photo_options import Cache, CacheDir, NamedFaceOption, Photos, Replace, photo_job
from faceodds.cli.text import print_markdown
from faceodds.errors import InvalidInputError
from faceodds.faces.encoders.registry import DEFAULT_ENCODER, ENCODERS, USER_NETWORK
from faceodds_model.training.settings import PRESETS, Settings

_TUNED = "chosen on unseen people"
if TYPE_CHECKING:
    _Encoder = str
    _Preset = str
else:  # Typer offers a Literal's values as choices.
    _Encoder = Literal[tuple(name for name in ENCODERS if name != USER_NETWORK)]
    _Preset = Literal[PRESETS]


def train(
    photos: Photos,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the new model.")],
    encoder: Annotated[
        _Encoder | None,
        typer.Option(help="What turns a face into an embedding.", show_default=DEFAULT_ENCODER),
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
        bool, typer.Option(help="Also learn from poor, covered and side-lit copies.")
    ] = True,
    preset: Annotated[
        _Preset,
        typer.Option(help="'paper' keeps to Mahamud and Hebert's settings, with no copies."),
    ] = Settings.preset,
    seed: Annotated[
        int, typer.Option(help="The same seed and photos give the same model.")
    ] = Settings.seed,
    held_out: Annotated[
        float, typer.Option(help="The share of people to calibrate on.")
    ] = Settings.held_out,
    components: Annotated[
        int, typer.Option(help="The most principal components to keep.")
    ] = Settings.components,
    discriminants: Annotated[
        int, typer.Option(help="The most discriminants to keep.")
    ] = Settings.discriminants,
    ridge: Annotated[
        float | None, typer.Option(help="For the within-person scatter.", show_default=_TUNED)
    ] = None,
    directions: Annotated[
        int, typer.Option(help="How many projections to sample.")
    ] = Settings.directions,
    terms: Annotated[
        int, typer.Option(help="K: how many projections or components to use.")
    ] = Settings.terms,
    liu_p: Annotated[
        float | None, typer.Option(help="The p of liu's l_p norm.", show_default=_TUNED)
    ] = None,
) -> None:
    """Train a model on your own labelled photos."""
    from faceodds.modelling import train as training

    if encoder and network:
        raise InvalidInputError("two_encoders", "Give --encoder or --network, not both.")
    with training.training_errors():
        settings = Settings(
            preset, seed, held_out, components, discriminants, ridge, directions, terms, liu_p
        )
    with photo_job(load_settings(weights_dir=weights_dir), face, cache_dir, cache) as job:
        figures = training.train(
            photos,
            output,
            job,
            settings,
            encoder=USER_NETWORK if network else encoder or DEFAULT_ENCODER,
            network=network,
            photos_per_person=photos_per_person,
            degrade=degrade,
            replace=replace,
        )
    print_markdown(figures)
    typer.echo(f"\nWrote the model and its card to {output}. Serve it with --model.")
