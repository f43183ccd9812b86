"""The options that several commands share. None leaves the choice to `FACEODDS_<NAME>`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from faceodds.settings import Settings

Command = Callable[..., None]

MODEL_HELP = "mbf, sface, builtin, or a folder from `faceodds train`."

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where the store and the key live.", show_default="~/.local/share/faceodds"),
]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(help="Such as postgresql://user@host/name.", show_default="SQLite in --data-dir"),
]
WeightsDir = Annotated[
    Path | None,
    typer.Option(
        help="A folder with the model's weights.",
        show_default="the data directory's copy, else download them",
    ),
]


def providing(resource: Callable[..., AbstractContextManager[Any]]) -> Callable[[Command], Command]:
    """Gives a command what `resource` opens, and `resource`'s parameters as its last options.

    Where several are stacked, the innermost gives the first argument.
    """
    shared = signature(resource).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(*outer: Any, **options: Any) -> None:
            with resource(**{name: options.pop(name) for name in shared}) as opened:
                command(opened, *outer, **options)

        _, *own = signature(command).parameters.values()
        vars(run)["__signature__"] = Signature([*own, *shared.values()])
        run.__annotations__ = {
            option.name: option.annotation for option in (*own, *shared.values())
        }
        return run

    return decorate


def load_settings(**options: Any) -> "Settings":
    from faceodds.settings import Settings

    return Settings.given(**options)
