"""The `faceodds` command."""

import sys

import typer

from faceodds.cli.calibrate import calibrate
from faceodds.cli.evaluate import evaluate
from faceodds.cli.keys import keys
from faceodds.cli.serve import serve
from faceodds.cli.train import train
from faceodds.cli.weights import weights
from faceodds.errors import FaceoddsError

# 1 is kept for a clean "no", such as a failed verification, and 2 is a wrong command line.
EXIT_ERROR = 3

app = typer.Typer(
    help="A self-hosted face-matching service.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help is several times quicker, and plain tracebacks show no variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(train)
app.command()(evaluate)
app.command()(calibrate)
app.command()(weights)
app.add_typer(keys, name="keys")


def main() -> None:
    try:
        app()
    except FaceoddsError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_ERROR)
