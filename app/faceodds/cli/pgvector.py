"""`faceodds pgvector`."""

from typing import Annotated

import typer

from faceodds.cli.options import DatabaseUrl, DataDir, load_settings
from faceodds.cli.store_options import existing_store


def pgvector(
    gallery: Annotated[str, typer.Argument(help="A gallery too large for a replica's memory.")],
    off: Annotated[bool, typer.Option("--off", help="Search it in memory again.")] = False,
    model: Annotated[
        str | None, typer.Option(help="As in serve.", show_default="the store's own")
    ] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Search a gallery inside PostgreSQL from now on. Writes wait while it is prepared."""
    from faceodds.cli.progress import progress_display
    from faceodds.management.pgvector import choose_search

    settings = load_settings(data_dir=data_dir, database_url=database_url, model=model)
    with existing_store(settings) as database, progress_display() as show:
        choose_search(database, settings, gallery, show, pgvector=not off)
    typer.echo(f"The gallery {gallery} is searched {'in memory' if off else 'through pgvector'}.")
