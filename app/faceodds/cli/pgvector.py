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
    from faceodds.engine.models import adopt_model, model_in_use
    from faceodds.process.progress import counting
    from faceodds.store.galleries import gallery_named
    from faceodds.store.pgvector import codes

    settings = load_settings(data_dir=data_dir, database_url=database_url, model=model)
    with existing_store(settings) as database:
        source = None if off else model_in_use(settings, database)
        if source:
            adopt_model(database, source)
        with progress_display() as show, database.write() as write:
            row = gallery_named(write.connection, gallery)
            if source:
                codes.turn_on(write, source.model, row, counting(show, "Coding faces", row.faces))
            else:
                codes.turn_off(write, row)
            write.audit("update_gallery", gallery, detail="memory" if off else "pgvector")
    typer.echo(f"The gallery {gallery} is searched {'in memory' if off else 'through pgvector'}.")
