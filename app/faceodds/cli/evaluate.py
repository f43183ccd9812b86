"""`faceodds evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from faceodds.cli.options import WeightsDir, load_settings
from faceodds.cli.photo_options import (
    Cache,
    CacheDir,
    ModelOption,
    NamedFaceOption,
    Photos,
    Seed,
    photo_job,
    print_tables,
)
from faceodds.cli.text import say
from faceodds.defaults import DEFAULT_MEASURE


def evaluate(
    photos: Photos,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for report.json and report.html.")
    ] = Path("faceodds-evaluation"),
    model: ModelOption = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(help="Repeat for several, or say 'all'.", show_default=DEFAULT_MEASURE),
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A file like LFW's pairs.txt.")] = None,
    group_by: Annotated[
        list[str] | None, typer.Option(help="A column of the manifest. Repeat for several.")
    ] = None,
    enroll: Annotated[int, typer.Option(min=1, help="Photos enrolled of each person.")] = 1,
    max_photos: Annotated[
        int, typer.Option(min=4, help="Of more than this many, a sample is tested.")
    ] = 6000,
    weights_dir: WeightsDir = None,
    face: NamedFaceOption = "central",
    cache_dir: CacheDir = None,
    cache: Cache = True,
    seed: Seed = 0,
) -> None:
    """Measure a model's errors on your own labelled photos."""
    from faceodds.engine.models import DEFAULT_MODEL, read_model
    from faceodds.modelling import report_files
    from faceodds.modelling.evaluate import Protocol, evaluate_model, measures_asked
    from faceodds.modelling.report_tables import summary_of, tables_of, verdict_on
    from faceodds.process.commands import python_command

    settings = load_settings(model=model, weights_dir=weights_dir)
    source = read_model(settings.model or DEFAULT_MODEL)
    protocol = Protocol(
        measures_asked(source.model, measure or [DEFAULT_MEASURE]),
        enroll,
        max_photos,
        seed,
        group_by or (),
    )
    with photo_job(settings, face, cache_dir, cache) as job:
        report = evaluate_model(
            source, photos, pairs, protocol, job, lambda: report_files.prepare_folder(output)
        )
    say(summary_of(report))
    print_tables(tables_of(report))
    for line in ("", *verdict_on(report)):
        say(line)
    report_files.write_report(output, report)
    typer.echo(f"\nWrote {output / report_files.JSON_FILE} and {output / report_files.HTML_FILE}.")
    if not report_files.can_plot():
        install = python_command("pip", "install", "matplotlib")
        typer.echo(f"{report_files.PLOTS_HINT} Install it with: {install}", err=True)
