"""`faceodds backup` and `faceodds restore`."""

from pathlib import Path
from typing import Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings
from faceodds.cli.store_options import NewArchive, ReplaceArchive, existing_store, size_of


def backup(
    file: NewArchive,
    replace: ReplaceArchive = False,
    model: Annotated[
        str | None, typer.Option(help="Where the store's model folder is, if it has moved.")
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Save the whole store in one file. The service may keep running."""
    from faceodds.archive.backup import back_up
    from faceodds.cli.progress import progress_display

    settings = load_settings(data_dir=data_dir, database_url=database_url, model=model)
    with existing_store(settings) as database, progress_display() as show:
        manifest = back_up(database, file, show, model=settings.model, replace=replace)
    typer.echo(f"Backed up {size_of(manifest.galleries)} to {file}")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `faceodds backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase all that the store holds now.")
    ] = False,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Fill a store from a backup, on SQLite or PostgreSQL. No service may be running on it."""
    from faceodds.access.first_key import ensure_key_file
    from faceodds.archive import restore as job
    from faceodds.cli.progress import progress_display

    settings = load_settings(data_dir=data_dir, database_url=database_url)
    with progress_display() as show:
        manifest = job.restore(settings, file, show, replace=replace)
    typer.echo(f"Restored {size_of(manifest.galleries)}. The backup's keys work as before.")
    if manifest.model_fingerprint:
        typer.echo(f"The model is in {settings.data_dir / 'models' / manifest.model_fingerprint}")
    if settings.api_key is None:
        # A backup holds no secrets, and the other commands look for one in the data directory.
        with existing_store(settings) as database:
            if ensure_key_file(database, settings.key_file, "restore"):
                typer.echo(f"A new admin key is in {settings.key_file}")
