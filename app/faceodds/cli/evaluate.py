"""`faceodds evaluate`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli.options import WeightsDir, load_settings
from faceodds.cli.photo_options import (
    Cache,
    CacheDir,
    NamedFaceOption,
    Photos,
    cache_folder,
    report_passed_over,
)
from faceodds.cli.text import print_table, say
from faceodds.errors import InvalidInputError
from faceodds.process.cores import usable_cores

if TYPE_CHECKING:
    from faceodds.modelling.report_tables import Table

ModelOption = Annotated[
    str | None, typer.Option(help="sface, builtin or a model's folder.", show_default="sface")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed draws the same galleries.")]


def evaluate(
    photos: Photos,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for report.json and report.html.")
    ] = Path("faceodds-evaluation"),
    model: ModelOption = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(help="Repeat for several, or say 'all'.", show_default="optimal"),
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A file like LFW's pairs.txt.")] = None,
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
    from faceodds.cli.progress import progress_display
    from faceodds.datasets.pairs_file import read_pairs
    from faceodds.datasets.photos import read_labelled_photos
    from faceodds.engine.models import BEST_MODEL, pipeline_for, read_model
    from faceodds.modelling import report_files
    from faceodds.modelling.evaluate import Protocol, evaluate_photos
    from faceodds.modelling.report_tables import summary_of, tables_of
    from faceodds.modelling.training_set import Extraction
    from faceodds_model.measures.measure import DEFAULT_MEASURE

    settings = load_settings(model=model, weights_dir=weights_dir)
    source = read_model(settings.model or BEST_MODEL)
    measures = _measures(measure or [DEFAULT_MEASURE], list(source.model.measures))
    listed = read_labelled_photos(photos)
    listed_pairs = read_pairs(pairs, listed.photos) if pairs else []
    pipeline = pipeline_for(source, settings.weights_dir, usable_cores())
    report_files.prepare_folder(output)
    extraction = Extraction(pipeline, cache_folder(cache_dir, cache), face, usable_cores())
    protocol = Protocol(measures, enroll, max_photos, seed)
    with progress_display() as show:
        report = evaluate_photos(
            source.model, listed.photos, listed_pairs, extraction, protocol, show
        )
    report = replace(report, passed_over=listed.passed_over + report.passed_over)
    report_passed_over(report.passed_over)
    say(summary_of(report))
    print_tables(tables_of(report))
    report_files.write_report(output, report)
    typer.echo(f"\nWrote {output / report_files.JSON_FILE} and {output / report_files.HTML_FILE}.")
    if not report_files.can_plot():
        typer.echo(report_files.PLOTS_HINT, err=True)


def print_tables(tables: Iterable["Table"]) -> None:
    for table in tables:
        typer.echo(f"\n{table.title}")
        print_table(table.heads, table.rows)


def _measures(asked: list[str], known: list[str]) -> list[str]:
    for name in asked:
        if name != "all" and name not in known:
            raise InvalidInputError(
                "unknown_measure", f"There is no measure {name!r}. Choose from {', '.join(known)}."
            )
    return known if "all" in asked else list(dict.fromkeys(asked))
