"""The `faceodds` command."""

import io
import sys
from typing import Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.audit import audit
from faceodds.cli.backup import backup, restore
from faceodds.cli.calibrate import calibrate
from faceodds.cli.duplicates import duplicates
from faceodds.cli.enroll import enroll
from faceodds.cli.evaluate import evaluate
from faceodds.cli.find import find
from faceodds.cli.galleries import galleries
from faceodds.cli.groups import groups
from faceodds.cli.identify import identify
from faceodds.cli.import_compreface import import_compreface
from faceodds.cli.keys import keys
from faceodds.cli.people import people
from faceodds.cli.pgvector import pgvector
from faceodds.cli.reencode import reencode
from faceodds.cli.scan import scan
from faceodds.cli.serve import serve
from faceodds.cli.text import warn
from faceodds.cli.train import train
from faceodds.cli.transfer import export, import_
from faceodds.cli.verify import compare, verify
from faceodds.cli.watch import watch
from faceodds.cli.weights import weights
from faceodds.errors import FaceoddsError
from faceodds.process.signals import unwinding_on_termination

app = typer.Typer(
    help="A self-hosted face-matching service.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help is several times quicker, and plain tracebacks show no variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"faceodds {version('faceodds')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


for command in (
    *(serve, enroll, identify, watch, verify, compare, duplicates, audit, import_compreface),
    *(scan, find),
    *(train, evaluate, calibrate),
    *(backup, restore, export, import_, reencode, pgvector, weights),
):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)
app.add_typer(people, name="people")
app.add_typer(groups, name="groups")
app.add_typer(galleries, name="galleries")
app.add_typer(keys, name="keys")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may be in any script.
    try:
        with unwinding_on_termination():
            app()
    except FaceoddsError as error:
        for line in f"Error: {error.for_command}".split("\n"):
            warn(line)
        sys.exit(exit_codes.NO_SERVICE if error.code == "no_service" else exit_codes.ERROR)
