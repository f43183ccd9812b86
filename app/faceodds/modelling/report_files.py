"""An evaluation as JSON, and as one HTML file that needs nothing else."""

import base64
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from html import escape
from importlib.util import find_spec
from pathlib import Path

from faceodds.errors import InvalidInputError, os_errors_as
from faceodds.modelling.evaluate import Report
from faceodds.modelling.report_tables import (
    Table,
    broken_promises,
    summary_of,
    tables_of,
    verdict_on,
)
from faceodds.process.files import check_writable

JSON_FILE, HTML_FILE = "report.json", "report.html"
PLOTS_HINT = "The plots need matplotlib."

_FORMAT_VERSION = 1
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>faceodds evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
table { display: block; overflow-x: auto; border-collapse: collapse }
td { font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #ddd }
img { max-width: 100%; margin-top: 1rem }
</style>
<h1>faceodds evaluation</h1>"""


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def prepare_folder(folder: Path) -> None:
    """Fails now, not after the photos have been encoded."""
    with _writing(folder):
        check_writable(folder)


def write_report(folder: Path, report: Report) -> None:
    content = json.dumps(
        {"format": _FORMAT_VERSION, **asdict(report), "broken_promises": broken_promises(report)},
        indent=1,
        allow_nan=False,
    )
    page = "\n".join(_page(report))
    with _writing(folder):
        (folder / JSON_FILE).write_text(content, "utf-8")
        # A file's name need not be valid text.
        (folder / HTML_FILE).write_text(page, "utf-8", errors="replace")


def _page(report: Report) -> Iterator[str]:
    yield _HEAD
    yield f"<p>{escape(summary_of(report))}</p>"
    yield from (f"<p><strong>{escape(line)}</strong></p>" for line in verdict_on(report))
    yield from map(_table, tables_of(report))
    yield "<h2>Plots</h2>"
    yield from _plots(report) if can_plot() else [f"<p>{PLOTS_HINT}</p>"]
    unused = [[path, "no face was found; counted as an error"] for path in report.no_face]
    unused += [[entry.where, f"passed over: {entry.reason}"] for entry in report.passed_over]
    if unused:
        yield _table(Table("Files that could not be used", ["File", "Why"], unused))


def _table(table: Table) -> str:
    rows = "\n".join(_row("td", row) for row in table.rows)
    return f"<h2>{escape(table.title)}</h2>\n<table>{_row('th', table.heads)}\n{rows}</table>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _plots(report: Report) -> Iterator[str]:
    from faceodds_model.evaluation import plots

    by_measure = {one.measure: one for one in report.evaluations}
    searches = {
        f"{one.measure}, {result.people:,} people": result
        for one in report.evaluations
        for result in (one.identify if len(by_measure) == 1 else one.identify[-1:])
    }
    for figure in (
        plots.det_plot({name: one.tradeoff for name, one in by_measure.items()}),
        plots.cmc_plot({name: one.ranks for name, one in by_measure.items()}),
        plots.promise_plot(searches),
        plots.reliability_plot({label: one.reliability for label, one in searches.items()}),
    ):
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110)
        source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        yield f'<img alt="{escape(figure.axes[0].get_title())}" src="{source}">'


def _writing(folder: Path) -> AbstractContextManager[None]:
    what = f"Cannot write the report to {folder}"
    return os_errors_as(InvalidInputError, "unwritable_folder", what)
